// The text of an age header. Nothing here needs a key.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpucrypt::age {

constexpr std::string_view x25519_type = "X25519";
constexpr std::string_view scrypt_type = "scrypt";
constexpr size_t salt_size = 16;
constexpr size_t payload_nonce_size = 16;

struct Stanza {
  std::string type;
  std::vector<std::string> arguments;
  std::string body;
};

struct Header {
  std::vector<Stanza> stanzas;
  std::string mac;
  std::string nonce;  // the payload's
};

// What the MAC covers: the text up to and including "---".
std::string text_under_mac(const Header& header);

// Everything before the first chunk.
std::string format_header(const Header& header);

struct ParsedHeader {
  Header header;
  size_t size;
};

// Reads the header that `start` begins with, or gives nothing if that needs more bytes. Takes only
// the very text that format_header() would give, within the limits, and with X25519 and scrypt
// stanzas of the right shape.
std::optional<ParsedHeader> parse_header(std::string_view start);

}  // namespace gpucrypt::age
