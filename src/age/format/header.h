// The text of an age header. Nothing here needs a key.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/age/format/bytes.h"
#include "src/base/secret.h"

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

// A stanza alone, as the plugin protocol has it. `words` are its type and its arguments.
SecretBytes format_stanza(const std::vector<std::string_view>& words, ConstBytes body);

// Consumes the stanza that `text` begins with, or gives nothing if that needs more bytes.
std::optional<Stanza> take_stanza(std::string_view& text);

// The bytes of one argument. Throws unless there are `count` arguments, this one is `size` bytes in
// Base64, and the body is as long as a wrapped file key.
std::string decoded_argument(const Stanza& stanza, size_t index, size_t count, size_t size);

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

// The same where there are no more bytes.
ParsedHeader parse_whole_header(std::string_view start);

}  // namespace gpucrypt::age
