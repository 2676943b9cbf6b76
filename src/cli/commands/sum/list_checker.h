#pragma once

#include <optional>
#include <string>

#include "src/cli/commands/sum/hash_context.h"

namespace gpucrypt::cli {

struct CheckOptions {
  bool quiet = false;
  bool status_only = false;
  bool strict = false;
  bool ignore_missing = false;
};

// Checks the files that a list names, and tells whether all is well. A tagged line names its own
// hash. The other lines are of `chosen` or else, in this order, of the hash in the list's name, of
// that of a tagged first line, or of BLAKE3; and then one of another size is of hash_of_size().
bool check_list(const std::string& path, const std::optional<HashType>& chosen,
                const HashParameters& parameters, const CheckOptions& options);

}  // namespace gpucrypt::cli
