#pragma once

namespace gpucrypt {

// GB/s on one core, and in an H100's memory. The router starts from these.
struct Rates {
  double cpu;
  double gpu;
};

}  // namespace gpucrypt
