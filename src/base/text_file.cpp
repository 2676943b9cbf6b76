#include "src/base/text_file.h"

#include <locale>

#include "src/base/spans.h"

namespace gpucrypt {
namespace {

// Not iconv(), which loads a module and keeps what it converts in buffers of its own.
SecretBytes utf8_of(std::span<const char16_t> units) {
  const auto& converter =
      std::use_facet<std::codecvt<char16_t, char8_t, std::mbstate_t>>(std::locale::classic());
  SecretVector<char8_t> utf8(3 * units.size());
  const char16_t* from = units.data();
  const char16_t* const end = from + units.size();
  char8_t* to = utf8.data();
  while (from != end) {
    std::mbstate_t state{};
    converter.out(state, from, end, from, to, utf8.data() + utf8.size(), to);
    if (from == end) break;
    ++from;
    *to++ = '?';
  }
  return {utf8.data(), to};
}

}  // namespace

ByteOrderMark byte_order_mark(std::string_view start) {
  if (start.starts_with("\xEF\xBB\xBF")) return ByteOrderMark::utf8;
  if (start.starts_with("\xFF\xFE")) return ByteOrderMark::utf16_little_endian;
  return start.starts_with("\xFE\xFF") ? ByteOrderMark::utf16_big_endian : ByteOrderMark::none;
}

bool is_utf16(std::string_view start) {
  const ByteOrderMark mark = byte_order_mark(start);
  return mark == ByteOrderMark::utf16_little_endian || mark == ByteOrderMark::utf16_big_endian;
}

SecretBytes decode_text(std::string_view file) {
  const std::span<const uint8_t> bytes = as_bytes(file);
  const ByteOrderMark mark = byte_order_mark(file);
  if (!is_utf16(file)) return {bytes.begin() + (mark == ByteOrderMark::utf8 ? 3 : 0), bytes.end()};
  const size_t high = mark == ByteOrderMark::utf16_big_endian ? 0 : 1;
  SecretVector<char16_t> units;
  for (size_t at = 2; at + 1 < bytes.size(); at += 2) {
    units.push_back(bytes[at + high] << 8U | bytes[at + 1 - high]);
  }
  return utf8_of(units);
}

std::string_view without_line_end(std::string_view line) {
  if (line.ends_with('\n')) line.remove_suffix(1);
  if (line.ends_with('\r')) line.remove_suffix(1);
  return line;
}

}  // namespace gpucrypt
