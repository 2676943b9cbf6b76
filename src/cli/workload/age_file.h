// An age file to measure with, under a key of its own. Its data may be in any kind of memory.
#pragma once

#include <gpucrypt_age.h>

#include "src/base/owned.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

class AgeFile {
 public:
  // The descriptor stays the caller's.
  explicit AgeFile(int descriptor);

  // The file must be empty.
  void seal(ConstBytes data) const;

  // In ranges of `step` bytes.
  void open(Bytes data, size_t step) const;

 private:
  int descriptor_;
  Owned<gpucrypt_age_keys> keys_{nullptr, gpucrypt_age_keys_free};
};

}  // namespace gpucrypt::cli
