// A Python function that the library calls, perhaps on its own threads.
#pragma once

#include <exception>
#include <utility>

#include "library.h"

namespace gpucrypt::python {

class Callback {
 public:
  nb::object function;

  // Returns 0 or an errno value. What `use` throws is kept for check().
  template <class Use>
  int call(Use use) {
    const nb::gil_scoped_acquire gil;
    if (!gil) return ECANCELED;
    try {
      if (!error_) use(function);
    } catch (const std::exception&) {
      if (!error_) error_ = std::current_exception();
    }
    return error_ ? EIO : 0;
  }

  // Raises the function's own exception in place of the failure that it caused.
  void check(gpucrypt_status status) {
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    python::check(status);
  }

  template <class Work>
  void run(Work work) {
    check(without_gil(work));
  }

 private:
  std::exception_ptr error_;
};

// A function's result, which must be bytes and at most `most` of them.
inline nb::bytes as_bytes(const nb::object& result, size_t most) {
  if (!PyBytes_Check(result.ptr())) raise(PyExc_TypeError, "the file must give bytes");
  auto bytes = nb::borrow<nb::bytes>(result);
  if (bytes.size() > most) refuse("got more than the " + std::to_string(most) + " bytes allowed");
  return bytes;
}

}  // namespace gpucrypt::python
