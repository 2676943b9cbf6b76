// Files of keys and passphrases must be apart from a command's input and output.
#pragma once

#include <string>
#include <vector>

namespace gpucrypt::cli {

// Fails if two of the paths name one stream, as "-" and /dev/stdin may. The first reader would
// take bytes that are meant for the second.
void refuse_shared_stream(const std::string& input, const std::vector<std::string>& key_files);

// Fails if the output would take the place of a key or passphrase that is in use.
void refuse_to_replace_keys(const std::string& output, const std::vector<std::string>& key_files);

}  // namespace gpucrypt::cli
