#include "library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>

namespace gpucrypt::python {

Library library;
unsigned fork_count = 0;

namespace {

template <class Function>
void find(void* file, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(file, name));
  if (function == nullptr) raise(PyExc_OSError, dlerror());
}

void load(const nb::bytes& path) {
  void* file = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (file == nullptr) raise(PyExc_OSError, dlerror());
  Library found;
#define GPUCRYPT_FIND(name) find(file, "gpucrypt_" #name, found.name);
  GPUCRYPT_FUNCTIONS(GPUCRYPT_FIND)
#undef GPUCRYPT_FIND
  library = found;
}

nb::str report(gpucrypt_status (*function)(char**)) {
  char* text = nullptr;
  run([&] { return function(&text); });
  return adopt_text(text);
}

// In CUDA's default mode, an allocation on this thread would end another thread's graph capture.
// Gives the mode before. Until the driver has started, that is the default.
int exchange_capture_mode(int mode) {
  constexpr int default_mode = 0;
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return default_mode;
  void* exchange = dlsym(driver, "cuThreadExchangeStreamCaptureMode");
  const bool exchanged =
      exchange != nullptr && reinterpret_cast<int (*)(int*)>(exchange)(&mode) == 0;
  dlclose(driver);
  return exchanged ? mode : default_mode;
}

// A Python that was built for an old glibc, as conda's are, has no os.memfd_create().
int memory_file() {
  const int descriptor = memfd_create("gpucrypt", MFD_CLOEXEC);
  if (descriptor >= 0) return descriptor;
  PyErr_SetFromErrno(PyExc_OSError);
  throw nb::python_error();
}

}  // namespace

nb::object imported(const char* module, const char* name) {
  return nb::module_::import_(module).attr(name);
}

void fail(gpucrypt_status status, const std::string& message, int error_number) {
  const nb::object error = imported("gpucrypt._errors", "from_status")(
      static_cast<int>(status), nb::bytes(message.data(), message.size()), error_number);
  PyErr_SetObject(error.type().ptr(), error.ptr());
  throw nb::python_error();
}

void refuse(const std::string& message) { fail(GPUCRYPT_ERROR_ARGUMENT, message); }

void raise(PyObject* type, const char* message) {
  PyErr_Format(type, "%s", message);
  throw nb::python_error();
}

void retake_gil(PyThreadState* state) {
  // Before 3.14, Python ends a late daemon thread by unwinding it, which would release objects
  // without the GIL. This parks the thread instead, as later versions do.
  struct Parking {
    bool unwinding = true;
    ~Parking() {
      while (unwinding) pause();  // NOLINT(bugprone-infinite-loop)
    }
  } parking;
  const int error_number = errno;
  PyEval_RestoreThread(state);
  errno = error_number;
  parking.unwinding = false;
}

const char* c_text(nb::handle text) {
  if (!PyUnicode_Check(text.ptr())) raise(PyExc_TypeError, "a name must be a string");
  Py_ssize_t size = 0;
  const char* found = PyUnicode_AsUTF8AndSize(text.ptr(), &size);
  if (found != nullptr && std::strlen(found) == static_cast<size_t>(size)) return found;
  PyErr_Clear();
  refuse(std::string(nb::repr(text).c_str()) +
         (found == nullptr ? " is not valid Unicode" : " has a zero character"));
}

nb::str adopt_text(char* text) {
  const Owned<char> owned(text, library.free_text);
  return nb::str(text);
}

nb::bytes new_bytes(size_t size) {
  PyObject* bytes =
      size > PY_SSIZE_T_MAX ? PyErr_NoMemory() : PyBytes_FromStringAndSize(nullptr, size);
  if (bytes == nullptr) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes);
}

void bind_library(nb::module_& module) {
  pthread_atfork(nullptr, nullptr, [] { ++fork_count; });
  module.def("load", load);
  module.def("version", [] { return library.version(); });
  module.def(
      "set",
      [](nb::handle name, nb::handle value) {
        const char* setting = c_text(name);
        const char* text = value.is_none() ? nullptr : c_text(value);
        run([&] { return library.set(setting, text); });
      },
      nb::arg(), nb::arg().none());
  module.def("start", [] { run([] { return library.start(); }); });
  module.def("describe", [] { return report(library.describe); });
  module.def("statistics", [] { return report(library.statistics); });
  module.def("exchange_capture_mode", exchange_capture_mode);
  module.def("memory_file", memory_file);
}

}  // namespace gpucrypt::python

NB_MODULE(_native, module) {
  using namespace gpucrypt::python;
  // Objects that a program still holds at its exit are no reason to print.
  nb::set_leak_warnings(false);
  for (const auto bind : {bind_library, bind_arguments, bind_tensors, bind_aead, bind_hashes,
                          bind_pages, bind_signatures, bind_keys, bind_reader, bind_writer}) {
    bind(module);
  }
}
