// Private keys, and batches of signatures.
#include "arguments.h"

namespace gpucrypt::python {
namespace {

Memory host_input(Arguments& arguments, nb::handle object, const Name& name) {
  const Memory memory = arguments.input(object, name);
  if (memory.on_gpu) refuse(name + " must be in host memory");
  return memory;
}

class SigningKey {
 public:
  SigningKey(nb::handle contents, nb::handle passphrase) {
    Arguments arguments;
    const Memory file = host_input(arguments, contents, "the key");
    const char* text = passphrase.is_none() ? nullptr : nb::cast<nb::bytes>(passphrase).c_str();
    gpucrypt_signing_key* key = nullptr;
    run([&] { return library.signing_key_new(&key, file.data, file.size, text); });
    key_.reset(key);
  }
  SigningKey(const SigningKey&) = delete;
  SigningKey& operator=(const SigningKey&) = delete;
  ~SigningKey() { free_without_gil(key_); }

  const gpucrypt_signing_key* get() const { return key_.get(); }
  const char* algorithm() const { return library.signing_key_algorithm(get()); }
  size_t signature_size() const { return library.signature_size(get()); }

 private:
  Owned<gpucrypt_signing_key> key_{nullptr, library.signing_key_free};
};

// There is one key, or one for each message.
nb::list sign_batch(nb::handle given_messages, nb::handle given_keys, nb::handle digest, bool pss,
                    nb::handle salt_size, nb::handle context, bool deterministic) {
  Arguments arguments;
  const Memory context_bytes = host_input(arguments, context, "the context");
  gpucrypt_sign_options options = {
      .digest = digest.is_none() ? nullptr : c_text(digest),
      .flags = (pss ? GPUCRYPT_SIGN_PSS : 0) | (deterministic ? GPUCRYPT_SIGN_DETERMINISTIC : 0),
      .salt_size = 0,
      .context = context_bytes.data,
      .context_size = context_bytes.size};
  if (!salt_size.is_none()) {
    const Py_ssize_t size = PyNumber_AsSsize_t(salt_size.ptr(), nullptr);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    if (size < 0) refuse("a salt cannot have " + std::to_string(size) + " bytes");
    options.flags |= GPUCRYPT_SIGN_SALT_SIZE;
    options.salt_size = size;
  }

  const Items messages(given_messages);
  const Items keys(given_keys);
  std::vector<gpucrypt_sign_item> items(messages.size());
  nb::list signatures;
  for (size_t i = 0; i < items.size(); ++i) {
    const auto& key = nb::cast<const SigningKey&>(keys[keys.size() == 1 ? 0 : i]);
    const Memory in = host_input(arguments, messages[i], {"message", static_cast<Py_ssize_t>(i)});
    const nb::bytes signature = new_bytes(key.signature_size());
    signatures.append(signature);
    items[i] = {key.get(), in.data, in.size, data_of(signature), signature.size()};
  }
  run([&] { return library.sign_batch(items.data(), items.size(), &options); });
  return signatures;
}

}  // namespace

void bind_signatures(nb::module_& module) {
  nb::class_<SigningKey>(module, "SigningKey")
      .def(nb::init<nb::handle, nb::handle>(), any, any)
      .def("algorithm", &SigningKey::algorithm)
      .def("signature_size", &SigningKey::signature_size);
  module.def("sign_batch", sign_batch, any, any, any, nb::arg(), any, any, nb::arg());
}

}  // namespace gpucrypt::python
