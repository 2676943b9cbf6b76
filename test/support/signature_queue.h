#pragma once

#include <thread>

#include "src/crypto/signature/queue.h"

namespace gpucrypt::test {

// Requests that a test has abandoned still run, and would be counted in the next test.
inline void wait_for_the_queue() {
  while (!signature_queue().is_empty()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

}  // namespace gpucrypt::test
