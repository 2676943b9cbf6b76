#include "keys.h"

#include <array>
#include <cstring>

#include "arguments.h"

namespace gpucrypt::python {
namespace {

int ask(void* context, gpucrypt_age_prompt_kind kind, const char* message, void* answer,
        size_t* size) {
  bool answered = false;
  static_cast<Callback*>(context)->call([&](const nb::object& function) {
    const nb::object result = function(static_cast<int>(kind), nb::bytes(message));
    if (result.is_none()) return;
    const nb::bytes text = as_bytes(result, GPUCRYPT_AGE_MAX_ANSWER_SIZE);
    std::memcpy(answer, text.data(), *size = text.size());
    answered = true;
  });
  return answered ? 0 : 1;
}

Keys* new_keys(nb::handle prompt) {
  auto keys = std::make_unique<Keys>();
  gpucrypt_age_keys* set = nullptr;
  check(library.age_keys_new(&set));
  keys->set.reset(set);
  if (!prompt.is_none()) {
    keys->prompt.function = nb::borrow(prompt);
    check(library.age_keys_set_prompt(set, ask, &keys->prompt));
  }
  return keys.release();
}

void add(Keys& keys, int kind, nb::handle text, const nb::bytes& name) {
  Arguments arguments;
  const Memory bytes = arguments.input(text, "a key");
  if (bytes.on_gpu) refuse("an age key must be in host memory");
  const char* label = name.c_str();
  keys.prompt.run([&] {
    return library.age_keys_add_named(keys.set.get(), static_cast<gpucrypt_age_key_kind>(kind),
                                      bytes.data, bytes.size, label);
  });
}

nb::str recipients(Keys& keys) {
  char* text = nullptr;
  keys.prompt.run([&] { return library.age_keys_recipients(keys.set.get(), &text); });
  return adopt_text(text);
}

nb::str keygen(bool post_quantum) {
  std::array<char, GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE> text{};
  run([&] { return (post_quantum ? library.age_keygen_pq : library.age_keygen)(text.data()); });
  nb::str identity(text.data());
  explicit_bzero(text.data(), text.size());
  return identity;
}

}  // namespace

void bind_keys(nb::module_& module) {
  nb::class_<Keys>(module, "Keys")
      .def("add", add)
      .def("recipients", recipients)
      .def("close", [](Keys& keys) { keys.set.reset(); });
  module.def("new_keys", new_keys, any, nb::rv_policy::take_ownership);
  module.def("keygen", keygen);
}

}  // namespace gpucrypt::python
