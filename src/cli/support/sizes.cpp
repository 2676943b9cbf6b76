#include "src/cli/support/text.h"

#include <openssl/crypto.h>

#include <cstdarg>
#include <cstdio>

#include "src/base/values.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  return text.starts_with(mark) ? text.substr(mark.size()) : text;
}

std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

void refuse_utf16(std::string_view start, const std::string& file_name) {
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) {
    fail(file_name + " is in UTF-16: save it as UTF-8");
  }
}

std::string to_hex(std::span<const uint8_t> bytes) {
  std::string hex(2 * bytes.size(), '\0');
  OPENSSL_buf2hexstr_ex(hex.data(), hex.size() + 1, nullptr, bytes.data(), bytes.size(), '\0');
  return lower_case(hex);
}

std::string formatted(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char* text = nullptr;
  const int size = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (size < 0) throw std::bad_alloc();
  std::string result(text, size);
  std::free(text);
  return result;
}

std::string size_text(uint64_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  while (bytes >> (10 * unit) >= 1024) ++unit;
  const uint64_t scale = uint64_t{1} << (10 * unit);
  return formatted("%.*f %s", bytes % scale == 0 ? 0 : 1,
                   static_cast<double>(bytes) / static_cast<double>(scale), units[unit]);
}

uint64_t parse_size(std::string_view text) {
  if (const auto size = size_from_text(text)) return *size;
  fail("'" + std::string(text) + "' is not a size, such as 16, 4K, 8MiB or 1G");
}

}  // namespace gpucrypt::cli
