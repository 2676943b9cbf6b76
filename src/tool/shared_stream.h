#pragma once

#include <string>
#include <vector>

namespace gpucrypt::tool {

// Fails if two of the paths name one stream, as "-" and /dev/stdin may. The first reader would
// take bytes that are meant for the second.
void refuse_shared_stream(const std::string& input, const std::vector<std::string>& key_files);

}  // namespace gpucrypt::tool
