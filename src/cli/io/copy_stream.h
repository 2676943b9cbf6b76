#pragma once

#include "src/cli/io/progress.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

enum class Overlap {
  none,     // on this thread alone, in little memory
  writing,  // a block is written while the next is read
};

// Passes everything on as it comes. If reading fails, what came before is still written.
void copy_stream(InputStream& source, OutputStream& sink, Progress& progress, Overlap overlap);

}  // namespace gpucrypt::cli
