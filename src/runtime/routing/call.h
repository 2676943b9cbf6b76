// What the router knows of a call.
#pragma once

#include "src/algorithms/algorithm.h"
#include "src/device/buffer.h"

namespace gpucrypt {

struct Call {
  const Algorithm& algorithm;
  size_t size;
  MemoryKinds memory_kinds = {};
  Order order = {};

  // The longest stretch that one GPU thread must do alone, such as a batch's longest message.
  size_t serial_bytes = 0;

  // Whether the work's tasks run at OpenSSL's speed on the CPU, so that threads may share them.
  bool suits_cpu_threads = true;

  // False if the work is one task whatever its size.
  bool divisible = true;

  // The most threads, in place of THREADS.
  unsigned threads = 0;

  // Whether its tasks read or write files. Its time then says nothing about the route.
  bool waits_for_io = false;
};

}  // namespace gpucrypt
