// The C library, which is loaded at run time, and how the binding calls it.
#pragma once

#include <gpucrypt_age.h>
#include <nanobind/nanobind.h>

#include <cerrno>
#include <memory>
#include <string>

namespace gpucrypt::python {

namespace nb = nanobind;

// clang-format off
#define GPUCRYPT_FUNCTIONS(F)                                                                     \
  F(last_error) F(version) F(set) F(start) F(describe) F(statistics) F(free_text)                 \
  F(algorithm_named) F(synchronize) F(alloc) F(alloc_on) F(free) F(locate) F(copy)                \
  F(seal) F(open) F(seal_batch) F(open_batch) F(digest) F(digest_batch)                           \
  F(hash_new) F(hash_copy) F(hash_update) F(hash_read) F(hash_final) F(hash_free)                 \
  F(key_new) F(key_free) F(seal_pages) F(open_pages) F(digest_pages)                              \
  F(age_keygen) F(age_keygen_pq) F(age_keys_new) F(age_keys_add_named) F(age_keys_set_prompt)     \
  F(age_keys_recipients) F(age_keys_free)                                                         \
  F(age_reader_from_descriptor) F(age_reader_from_seekable) F(age_reader_from_stream)             \
  F(age_reader_traits) F(age_reader_nonce) F(age_reader_unlock) F(age_reader_size)                \
  F(age_reader_read) F(age_reader_seek) F(age_reader_read_ranges) F(age_reader_free)              \
  F(age_writer_to_descriptor) F(age_writer_to_stream) F(age_writer_nonce)                         \
  F(age_writer_write_pieces) F(age_writer_finish) F(age_writer_free)                              \
  F(output_new) F(output_descriptor) F(output_commit) F(output_free)                              \
  F(signing_key_new) F(signing_key_algorithm) F(signature_size) F(signing_key_free) F(sign_batch)
// clang-format on

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define GPUCRYPT_MEMBER(name) decltype(&gpucrypt_##name) name = nullptr;
  GPUCRYPT_FUNCTIONS(GPUCRYPT_MEMBER)
#undef GPUCRYPT_MEMBER
};

extern Library library;

template <class Handle>
using Owned = std::unique_ptr<Handle, void (*)(Handle*)>;

// Grows in each forked child.
extern unsigned fork_count;

// A name from one of the package's modules, such as "gpucrypt._errors".
nb::object imported(const char* module, const char* name);

// Raises the exception that stands for a status.
[[noreturn]] void fail(gpucrypt_status status, const std::string& message, int error_number = 0);
[[noreturn]] void refuse(const std::string& message);
[[noreturn]] void raise(PyObject* type, const char* message);

// Straight after the call that gave the status.
inline void check(gpucrypt_status status) {
  const int error_number = errno;
  if (status != GPUCRYPT_OK) fail(status, library.last_error(), error_number);
}

// Keeps errno. Unlike nanobind's guard, it lets a daemon thread outlast the interpreter.
void retake_gil(PyThreadState* state);

// `work` must not throw.
template <class Work>
auto without_gil(Work work) {
  PyThreadState* state = PyEval_SaveThread();
  const auto result = work();
  retake_gil(state);
  return result;
}

template <class Work>
void run(Work work) {
  check(without_gil(work));
}

// Freeing may wait for a device.
template <class Handle>
void free_without_gil(Owned<Handle>& owned) {
  if (Handle* handle = owned.release()) without_gil([&] { return owned.get_deleter()(handle), 0; });
}

// Valid while the string lives.
const char* c_text(nb::handle text);

// Takes over a text that the library allocated.
nb::str adopt_text(char* text);

// To be filled before anyone else sees it.
nb::bytes new_bytes(size_t size);

inline uint8_t* data_of(nb::handle bytes) {
  return reinterpret_cast<uint8_t*>(PyBytes_AsString(bytes.ptr()));
}

void bind_library(nb::module_& module);
void bind_arguments(nb::module_& module);
void bind_tensors(nb::module_& module);
void bind_aead(nb::module_& module);
void bind_hashes(nb::module_& module);
void bind_pages(nb::module_& module);
void bind_signatures(nb::module_& module);
void bind_keys(nb::module_& module);
void bind_reader(nb::module_& module);
void bind_writer(nb::module_& module);

}  // namespace gpucrypt::python
