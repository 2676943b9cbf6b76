// Overlaps reading, the library's work and writing, in a fixed amount of memory.
#pragma once

#include <functional>

#include "src/cli/io/progress.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

struct Transform {
  // Every block but the last is a whole number of units, of at most 1 MiB each.
  size_t unit = 1;
  // `out` has room for the input, this much for each unit begun, and 64 bytes.
  size_t growth_per_unit = 0;
  // Called for each block in order, on the caller's thread; returns the size of its output. There
  // is always a last block, and it is empty only if the whole source is.
  std::function<size_t(ConstBytes in, Bytes out, bool last)> apply;
};

// Without a sink, `out` is empty. If a block fails, those before it are still written.
void run_pipeline(InputStream& source, const Transform& transform, OutputStream* sink,
                  Progress& progress);

}  // namespace gpucrypt::cli
