#include "src/age/format/bech32.h"

#include <algorithm>
#include <array>

#include "src/base/text.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view alphabet = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
constexpr size_t checksum_size = 6;

// Not <cctype>, whose answers depend on the host program's locale.
bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
char lower(char c) { return is_upper(c) ? static_cast<char>(c - 'A' + 'a') : c; }
char upper(char c) { return is_lower(c) ? static_cast<char>(c - 'a' + 'A') : c; }

class Checksum {
 public:
  explicit Checksum(std::string_view prefix) {
    prefix.remove_suffix(1);
    for (const char c : prefix) add(static_cast<uint8_t>(lower(c)) >> 5U);
    add(0);
    for (const char c : prefix) add(static_cast<uint8_t>(lower(c)) & 31U);
  }

  void add(uint32_t digit) {
    constexpr std::array<uint32_t, 5> generator = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                                   0x2a1462b3};
    const uint32_t overflow = state_ >> 25U;
    state_ = (state_ & 0x1ffffffU) << 5U ^ digit;
    for (size_t bit = 0; bit < generator.size(); ++bit) {
      state_ ^= generator[bit] * (overflow >> bit & 1U);
    }
  }

  // 0 after a whole, correct text.
  uint32_t remainder() const { return state_ ^ 1U; }

 private:
  uint32_t state_ = 1;
};

}  // namespace

void to_bech32(std::string_view prefix, ConstBytes key, char* text) {
  text = std::copy(prefix.begin(), prefix.end(), text);
  const auto write = [&](uint32_t digit) {
    *text++ = is_upper(prefix.front()) ? upper(alphabet[digit]) : alphabet[digit];
  };
  Checksum checksum(prefix);
  for (size_t bit = 0; bit < 8 * key.size(); bit += 5) {
    const size_t index = bit / 8;
    const uint32_t window = key[index] << 8U | (index + 1 < key.size() ? key[index + 1] : 0U);
    const uint32_t digit = window >> (11 - bit % 8) & 31U;
    checksum.add(digit);
    write(digit);
  }
  for (size_t i = 0; i < checksum_size; ++i) checksum.add(0);
  for (size_t i = checksum_size; i-- > 0;) write(checksum.remainder() >> (5 * i) & 31U);
}

bool is_bech32(std::string_view text) {
  const size_t separator = text.rfind('1');
  if (separator == std::string_view::npos || text.size() - separator <= checksum_size) return false;
  if (std::any_of(text.begin(), text.end(), is_lower) &&
      std::any_of(text.begin(), text.end(), is_upper)) {
    return false;
  }
  Checksum checksum(text.substr(0, separator + 1));
  for (const char c : text.substr(separator + 1)) {
    const size_t digit = alphabet.find(lower(c));
    if (digit == std::string_view::npos) return false;
    checksum.add(digit);
  }
  return checksum.remainder() == 0;
}

bool from_bech32(std::string_view prefix, std::string_view text, Bytes key) {
  if (!has_prefix(text, prefix) || text.size() != prefix.size() + bech32_size(key.size()) ||
      text.rfind('1') != prefix.size() - 1 || !is_bech32(text)) {
    return false;
  }
  uint32_t pending = 0;
  unsigned bits = 0;
  size_t size = 0;
  for (const char c : text.substr(prefix.size(), bech32_size(key.size()) - checksum_size)) {
    pending = pending << 5U | alphabet.find(lower(c));
    bits += 5;
    if (bits >= 8) {
      bits -= 8;
      key[size++] = pending >> bits;
      pending &= (1U << bits) - 1;
    }
  }
  return pending == 0;
}

bool has_prefix(std::string_view text, std::string_view prefix) {
  return same_but_for_case(text.substr(0, prefix.size()), prefix);
}

}  // namespace gpucrypt::age
