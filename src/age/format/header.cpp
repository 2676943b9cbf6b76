#include "src/age/format/header.h"

#include <gpucrypt_age.h>

#include <algorithm>

#include "src/base/base64.h"
#include "src/base/error.h"
#include "src/base/spans.h"
#include "src/base/text_file.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view format_name = "age-encryption.org/";
constexpr std::string_view version_line = "age-encryption.org/v1";
constexpr std::string_view stanza_mark = "-> ";
constexpr std::string_view mac_mark = "--- ";
constexpr size_t body_columns = 64;
// Of a MAC, an X25519 share, and a wrapped file key.
constexpr size_t field_size = 32;

template <class... Arguments>
[[noreturn]] void refuse(Format<Arguments...> format, const Arguments&... arguments) {
  fail(GPUCRYPT_ERROR_FORMAT, format, arguments...);
}

template <class... Arguments>
[[noreturn]] void malformed(Format<Arguments...> format, const Arguments&... arguments) {
  refuse("the age header is malformed: {}", text(format, arguments...));
}

bool is_word(std::string_view text) {
  return !text.empty() &&
         std::all_of(text.begin(), text.end(), [](char c) { return c > ' ' && c <= '~'; });
}

// Refuses another kind of file by its first bytes: it need not have a line end anywhere.
void check_format_name(std::string_view start) {
  if (format_name.starts_with(start.substr(0, format_name.size()))) return;
  if (start.substr(0, 1024).find("-----BEGIN AGE ENCRYPTED FILE-----") != std::string_view::npos) {
    refuse("the age file is armored, and this takes only the binary form");
  }
  if (is_utf16(start)) {
    refuse(
        "not an age file: it is UTF-16, as PowerShell's \">\" writes. Armor can be saved again as "
        "UTF-8, but a binary file is spoilt: write with -o");
  }
  refuse("not an age file: it does not begin with \"age-encryption.org/\"");
}

void check_version(std::string_view line) {
  if (line == version_line) return;
  if (line.ends_with('\r')) malformed("it has CRLF line ends, so the file was copied as text");
  const std::string_view version = line.substr(format_name.size(), 20);
  if (!is_word(version)) malformed("its first line has no version");
  refuse("unsupported age version \"{}\"", version);
}

void check_work_factor(const std::string& text) {
  if (text.front() == '0' || text.find_first_not_of("0123456789") != std::string::npos) {
    malformed("the scrypt work factor is not a plain decimal number");
  }
  if (text.size() > 2 || std::stoul(text) > GPUCRYPT_AGE_MAX_WORK_FACTOR) {
    refuse("the scrypt work factor {} is over the limit of {}", text.substr(0, 20),
           GPUCRYPT_AGE_MAX_WORK_FACTOR);
  }
}

void check_known_stanza(const Stanza& stanza, size_t stanza_count) {
  const bool is_scrypt = stanza.type == scrypt_type;
  if (!is_scrypt && stanza.type != x25519_type) return;
  decoded_argument(stanza, 0, is_scrypt ? 2 : 1, is_scrypt ? salt_size : field_size);
  if (!is_scrypt) return;
  if (stanza_count > 1) malformed("an scrypt stanza must be the only one");
  check_work_factor(stanza.arguments[1]);
}

Stanza stanza_from_words(std::string_view line) {
  Stanza stanza;
  for (size_t start = 0; start <= line.size();) {
    const size_t end = std::min(line.find(' ', start), line.size());
    const std::string_view word = line.substr(start, end - start);
    if (!is_word(word)) malformed("a stanza has an empty or unprintable argument");
    (start == 0 ? stanza.type : stanza.arguments.emplace_back()) = word;
    start = end + 1;
  }
  return stanza;
}

std::optional<std::string_view> take_line(std::string_view& text) {
  const size_t end = text.find('\n');
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view line = text.substr(0, end);
  text.remove_prefix(end + 1);
  return line;
}

// Each step gives nothing if the text runs out.
class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<ParsedHeader> parse() {
    const size_t available = rest_.size();
    auto line = take_line(rest_);
    if (!line) return std::nullopt;
    check_version(*line);
    while (rest_.starts_with(stanza_mark)) {
      if (header_.stanzas.size() == GPUCRYPT_AGE_MAX_KEYS) {
        refuse("the age header has more than {} stanzas", GPUCRYPT_AGE_MAX_KEYS);
      }
      std::optional<Stanza> stanza = take_stanza(rest_);
      if (!stanza) return std::nullopt;
      header_.stanzas.push_back(std::move(*stanza));
    }
    line = take_line(rest_);
    if (!line) return std::nullopt;
    read_mac(*line);
    if (rest_.size() < payload_nonce_size) return std::nullopt;
    header_.nonce = rest_.substr(0, payload_nonce_size);
    return ParsedHeader{std::move(header_), available - rest_.size() + payload_nonce_size};
  }

 private:
  void read_mac(std::string_view line) {
    if (!line.starts_with(mac_mark)) malformed("a line is neither a stanza nor the MAC");
    const auto mac = from_base64(line.substr(mac_mark.size()), Base64::unpadded);
    if (!mac || mac->size() != field_size) malformed("its MAC is not 32 bytes in Base64");
    header_.mac = *mac;
    if (header_.stanzas.empty()) malformed("it has no stanza");
    for (const Stanza& stanza : header_.stanzas) check_known_stanza(stanza, header_.stanzas.size());
  }

  std::string_view rest_;
  Header header_;
};

}  // namespace

SecretBytes format_stanza(const std::vector<std::string_view>& words, ConstBytes body) {
  SecretBytes stanza;
  const auto append = [&](std::string_view part, char end) {
    stanza.insert(stanza.end(), part.begin(), part.end());
    stanza.push_back(end);
  };
  append(trimmed(stanza_mark), ' ');
  for (const std::string_view word : words) append(word, ' ');
  stanza.back() = '\n';
  std::string encoded = to_base64(body, Base64::unpadded);
  for (size_t start = 0; start <= encoded.size(); start += body_columns) {
    append(std::string_view(encoded).substr(start, body_columns), '\n');
  }
  wipe(encoded.data(), encoded.size());
  return stanza;
}

std::optional<Stanza> take_stanza(std::string_view& text) {
  const auto words = take_line(text);
  if (!words) return std::nullopt;
  if (!words->starts_with(stanza_mark)) malformed("a line is not a stanza");
  Stanza stanza = stanza_from_words(words->substr(stanza_mark.size()));
  // A plugin's may be a file key, so the bytes do not move as they grow.
  std::string bytes(body_columns, '\0');
  while (const auto line = take_line(text)) {
    if (line->size() > body_columns || !decode_base64(*line, Base64::unpadded, bytes)) {
      malformed("a stanza's body is not Base64 in lines of 64 and one shorter");
    }
    stanza.body += bytes;
    wipe(bytes.data(), bytes.size());
    if (line->size() < body_columns) return stanza;
  }
  return std::nullopt;
}

std::string decoded_argument(const Stanza& stanza, size_t index, size_t count, size_t size) {
  const auto bytes = stanza.arguments.size() == count
                         ? from_base64(stanza.arguments[index], Base64::unpadded)
                         : std::nullopt;
  if (!bytes || bytes->size() != size)
    malformed("an {} stanza has the wrong arguments", stanza.type);
  if (stanza.body.size() != field_size)
    malformed("an {} stanza has a body of the wrong size", stanza.type);
  return *bytes;
}

std::string text_under_mac(const Header& header) {
  std::string text = std::string(version_line) + '\n';
  for (const Stanza& stanza : header.stanzas) {
    std::vector<std::string_view> words = {stanza.type};
    words.insert(words.end(), stanza.arguments.begin(), stanza.arguments.end());
    text += as_text(format_stanza(words, as_bytes(stanza.body)));
  }
  return text + "---";
}

std::string format_header(const Header& header) {
  return text_under_mac(header) + ' ' + to_base64(as_bytes(header.mac), Base64::unpadded) + '\n' +
         header.nonce;
}

std::optional<ParsedHeader> parse_header(std::string_view start) {
  check_format_name(start);
  auto parsed = Parser(start.substr(0, GPUCRYPT_AGE_MAX_TEXT_SIZE)).parse();
  if (!parsed && start.size() >= GPUCRYPT_AGE_MAX_TEXT_SIZE) {
    refuse("the age header is over the limit of {} bytes", GPUCRYPT_AGE_MAX_TEXT_SIZE);
  }
  return parsed;
}

ParsedHeader parse_whole_header(std::string_view start) {
  std::optional<ParsedHeader> parsed = parse_header(start);
  if (parsed) return std::move(*parsed);
  if (start.empty()) refuse("not an age file, or one cut short: it is empty");
  refuse("the file was cut short in its header");
}

}  // namespace gpucrypt::age
