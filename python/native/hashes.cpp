// Hashes of one message, of many, and of one in pieces.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "arguments.h"
#include "turn.h"

namespace gpucrypt::python {
namespace {

const gpucrypt_algorithm& hash_named(nb::handle name) {
  const gpucrypt_algorithm* found = library.algorithm_named(c_text(name));
  if (found == nullptr) {
    // hashlib's names, such as sha3_256.
    std::string spelled = c_text(name);
    std::ranges::replace(spelled, '_', '-');
    found = library.algorithm_named(spelled.c_str());
  }
  if (found == nullptr || found->kind != GPUCRYPT_KIND_HASH) {
    refuse(std::string(nb::repr(name).c_str()) +
           " is not a hash: see gpucrypt.describe() for their names");
  }
  return *found;
}

nb::bytes new_digest(const gpucrypt_algorithm& hash, nb::handle size) {
  if (size.is_none()) return new_bytes(hash.digest_size);
  const Py_ssize_t wanted = PyNumber_AsSsize_t(size.ptr(), PyExc_OverflowError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (wanted < 1) refuse("a digest cannot have " + std::to_string(wanted) + " bytes");
  return new_bytes(wanted);
}

nb::bytes digest(nb::handle data, nb::handle algorithm, nb::handle size) {
  const gpucrypt_algorithm& hash = hash_named(algorithm);
  nb::bytes result = new_digest(hash, size);
  const std::span to(data_of(result), result.size());
  Arguments arguments;
  const Memory in = arguments.input(data, "the data");
  const gpucrypt_order* order = arguments.order();
  run([&] { return library.digest(hash.name, in.data, in.size, to.data(), to.size(), order); });
  return result;
}

// A caller that does not `wait` keeps every buffer until its stream has run the work.
nb::object digest_batch(nb::handle given, nb::handle algorithm, nb::handle given_out, bool wait) {
  const gpucrypt_algorithm& hash = hash_named(algorithm);
  Arguments arguments;
  const Items items(given);
  std::vector<gpucrypt_message> messages(items.size());
  for (size_t i = 0; i < items.size(); ++i) {
    const Memory in = arguments.input(items[i], {"message", static_cast<Py_ssize_t>(i)});
    messages[i] = {in.data, in.size};
  }
  nb::object out = nb::borrow(given_out);
  uint8_t* to = arguments.result(out, items.size() * hash.digest_size);
  const gpucrypt_order* order = arguments.order(wait ? 0 : GPUCRYPT_ASYNC);
  run([&] { return library.digest_batch(hash.name, messages.data(), messages.size(), to, order); });
  if (!given_out.is_none()) return out;
  nb::list digests;
  for (size_t i = 0; i < items.size(); ++i) {
    digests.append(nb::bytes(to + i * hash.digest_size, hash.digest_size));
  }
  return digests;
}

struct FilePart {
  int descriptor;
  uint64_t start;
  std::atomic<int> error = 0;

  static int read(void* source, uint64_t offset, void* buffer, size_t size) {
    auto& part = *static_cast<FilePart*>(source);
    for (size_t done = 0; done < size;) {
      const ssize_t count = pread(part.descriptor, static_cast<char*>(buffer) + done, size - done,
                                  part.start + offset + done);
      if (count < 0 && errno == EINTR) continue;
      if (count <= 0) return part.error = count == 0 ? ENODATA : errno;
      done += count;
    }
    return 0;
  }
};

class Hash {
 public:
  explicit Hash(nb::handle name) : algorithm_(hash_named(name)) {
    gpucrypt_hash* context = nullptr;
    check(library.hash_new(&context, algorithm_.name));
    context_.reset(context);
  }
  Hash(const gpucrypt_algorithm& algorithm, Owned<gpucrypt_hash> context)
      : algorithm_(algorithm), context_(std::move(context)) {}

  void update(nb::handle data) {
    Arguments arguments;
    const Memory in = arguments.input(data, "the data");
    const gpucrypt_order* order = arguments.order();
    const std::lock_guard guard(turn_);
    run([&] { return library.hash_update(context_.get(), in.data, in.size, order); });
  }

  void read(int descriptor, uint64_t start, uint64_t size) {
    FilePart part{descriptor, start};
    const std::lock_guard guard(turn_);
    const gpucrypt_status status =
        without_gil([&] { return library.hash_read(context_.get(), FilePart::read, &part, size); });
    if (status != GPUCRYPT_ERROR_READER) return check(status);
    const int error = part.error;
    fail(GPUCRYPT_ERROR_IO,
         error == ENODATA ? "the file shrank while it was being read" : std::strerror(error),
         error);
  }

  Hash* copy() { return new Hash(algorithm_, copy_context()); }

  nb::bytes digest(nb::handle size) {
    nb::bytes result = new_digest(algorithm_, size);
    const std::span to(data_of(result), result.size());
    const Owned<gpucrypt_hash> ending = copy_context();
    run([&] { return library.hash_final(ending.get(), to.data(), to.size()); });
    return result;
  }

 private:
  Owned<gpucrypt_hash> copy_context() {
    const std::lock_guard guard(turn_);
    gpucrypt_hash* copy = nullptr;
    run([&] { return library.hash_copy(&copy, context_.get()); });
    return {copy, library.hash_free};
  }

  const gpucrypt_algorithm& algorithm_;
  Owned<gpucrypt_hash> context_{nullptr, library.hash_free};
  Turn turn_;
};

}  // namespace

void bind_hashes(nb::module_& module) {
  module.def("digest", digest, any, any, any);
  module.def("digest_batch", digest_batch, any, any, any, nb::arg());
  module.def(
      "hash_named",
      [](nb::handle name) {
        const gpucrypt_algorithm& hash = hash_named(name);
        return nb::make_tuple(hash.name, hash.digest_size, hash.block_size,
                              (hash.flags & GPUCRYPT_TREE_HASH) != 0);
      },
      any);
  nb::class_<Hash>(module, "Hash")
      .def(nb::init<nb::handle>())
      .def("update", &Hash::update, any)
      .def("read", &Hash::read)
      .def("copy", &Hash::copy, nb::rv_policy::take_ownership)
      .def("digest", &Hash::digest, any);
}

}  // namespace gpucrypt::python
