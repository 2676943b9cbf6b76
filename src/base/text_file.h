// A text file's bytes, however an editor or a shell saved them.
#pragma once

#include <string_view>

#include "src/base/secret.h"

namespace gpucrypt {

enum class ByteOrderMark { none, utf8, utf16_little_endian, utf16_big_endian };

ByteOrderMark byte_order_mark(std::string_view start);

// Windows PowerShell writes this for ">", and Notepad calls it Unicode.
bool is_utf16(std::string_view start);

// The text without its byte order mark. UTF-16 becomes UTF-8, with "?" for half a surrogate pair.
// Other bytes stay as they are. The file may hold a key, so no copy is left unwiped.
SecretBytes decode_text(std::string_view file);

// Without "\n" or "\r\n".
std::string_view without_line_end(std::string_view line);

}  // namespace gpucrypt
