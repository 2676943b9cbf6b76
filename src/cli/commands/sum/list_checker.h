#pragma once

#include <gpucrypt.h>

#include <string>

namespace gpucrypt::cli {

struct CheckOptions {
  bool quiet = false;
  bool status_only = false;
  bool strict = false;
  bool ignore_missing = false;
};

// Checks the files that a list names, and tells whether all is well. Without a `hash`, the list is
// of BLAKE3 unless its first line names another. Without a `digest_size`, it is the hash's own.
bool check_list(const std::string& path, const gpucrypt_algorithm* hash, size_t digest_size,
                const CheckOptions& options);

}  // namespace gpucrypt::cli
