#pragma once

#include <shared_mutex>

namespace gpucrypt {

// Keeps fork() waiting while it lives. A thread of ours holds one while it may have a lock of
// OpenSSL's, which a child would inherit and never see released. Guards may nest.
class ForkGuard {
 public:
  ForkGuard();

 private:
  std::shared_lock<std::shared_mutex> lock_;
};

}  // namespace gpucrypt
