#include "src/base/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <array>

#include "src/base/spans.h"

namespace gpucrypt {
namespace {

// OpenSSL passes over white space at either end, and then gives fewer bytes.
bool decode_groups(std::string_view groups, char* bytes) {
  return EVP_DecodeBlock(reinterpret_cast<uint8_t*>(bytes), as_bytes(groups).data(),
                         static_cast<int>(groups.size())) ==
         static_cast<int>(groups.size() / 4 * 3);
}

}  // namespace

std::string to_base64(std::span<const uint8_t> bytes, Base64 form) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<uint8_t*>(text.data()), bytes.data(),
                  static_cast<int>(bytes.size()));
  if (form == Base64::unpadded) text.resize((bytes.size() * 4 + 2) / 3);
  return text;
}

bool decode_base64(std::string_view text, Base64 form, std::string& bytes) {
  if (form != Base64::unpadded) {
    if (text.size() % 4 != 0) return false;
    text.remove_suffix(text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0);
  }
  const size_t rest = text.size() % 4;
  if (rest == 1 || text.find('=') != std::string_view::npos) return false;
  const std::string_view groups = text.substr(0, text.size() - rest);
  bytes.resize(groups.size() / 4 * 3);
  if (!groups.empty() && !decode_groups(groups, bytes.data())) return false;
  if (rest == 0) return true;

  // "A" is six zero bits, so the byte after the last shows the bits that are left over.
  std::array<char, 4> group = {'A', 'A', 'A', 'A'};
  std::copy_n(text.end() - rest, rest, group.begin());
  std::array<char, 3> last{};
  if (!decode_groups({group.data(), group.size()}, last.data())) return false;
  bytes.append(last.data(), rest - 1);
  return form == Base64::lenient || last[rest - 1] == 0;
}

std::optional<std::string> from_base64(std::string_view text, Base64 form) {
  std::string bytes;
  if (!decode_base64(text, form, bytes)) return std::nullopt;
  return bytes;
}

}  // namespace gpucrypt
