#pragma once

#include <utility>

namespace gpucrypt {

// Marks that this thread is having OpenSSL sign for us. Where our engine is the default, that leads
// back into it, and the operation must not be routed or counted a second time.
class OpenSslScope {
 public:
  OpenSslScope() : was_inside_(std::exchange(inside, true)) {}
  OpenSslScope(const OpenSslScope&) = delete;
  OpenSslScope& operator=(const OpenSslScope&) = delete;
  ~OpenSslScope() { inside = was_inside_; }

  static bool is_open() { return inside; }

 private:
  static inline constinit thread_local bool inside = false;
  bool was_inside_;
};

}  // namespace gpucrypt
