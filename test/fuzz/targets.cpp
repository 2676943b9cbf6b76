#include "test/fuzz/targets.h"

#include <gpucrypt_age.h>
#include <sys/mman.h>

#include <algorithm>
#include <stdexcept>

#include "src/age/format/bech32.h"
#include "src/age/format/header.h"
#include "src/age/io/armor.h"
#include "src/age/key_file.h"
#include "src/age/keys/ssh_wire.h"
#include "src/base/base64.h"
#include "src/base/error.h"
#include "src/base/text_file.h"
#include "src/base/values.h"
#include "src/cli/commands/sum/checksum_list.h"
#include "src/cli/io/base64_stream.h"
#include "src/cli/io/input_file.h"
#include "src/runtime/settings/definitions.h"

namespace gpucrypt::fuzz {
namespace {

using std::string_view;

void require(bool holds, const char* rule) {
  if (!holds) throw std::logic_error(rule);
}

// Runs a parser of the library's, which refuses with this status.
template <class Body>
bool accepts(gpucrypt_status refusal, Body body) {
  try {
    body();
    return true;
  } catch (const Error& error) {
    require(error.status() == refusal, "a refusal has the parser's own status");
    require(
        std::ranges::none_of(as_bytes(error.what()), [](uint8_t c) { return c < ' ' || c == 127; }),
        "a message holds no control character");
    return false;
  }
}

// What one of the command's readers makes of a file with these contents; nothing if it refuses.
template <class Reader>
std::optional<std::string> read_through(string_view contents) {
  Descriptor memory;
  require(memory.adopt(memfd_create("input", 0)) &&
              pwrite(memory.get(), contents.data(), contents.size(), 0) == std::ssize(contents),
          "the input can be put in a file");
  cli::InputFile file(memory.get(), "the input");
  std::vector<uint8_t> bytes(2 * contents.size() + 1);
  try {
    return std::string(as_text(cli::Bytes(bytes).first(Reader(file).read(bytes))));
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::string without_white_space(string_view text) {
  std::string rest(text);
  std::erase_if(rest, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
  return rest;
}

bool age_header(string_view input) {
  std::optional<age::ParsedHeader> parsed;
  if (!accepts(GPUCRYPT_ERROR_FORMAT, [&] { parsed = age::parse_header(input); }) || !parsed)
    return false;
  require(age::format_header(parsed->header) == input.substr(0, parsed->size),
          "the MAC is checked on the very text that was read");
  require(parsed->header.stanzas.size() <= GPUCRYPT_AGE_MAX_KEYS, "the limit on stanzas holds");
  for (const size_t cut : {parsed->size - 1, as_bytes(input).back() * parsed->size / 256}) {
    require(!age::parse_header(input.substr(0, cut)), "each beginning of a header asks for more");
  }
  return true;
}

bool age_stanza(string_view input) {
  string_view rest = input;
  std::optional<age::Stanza> stanza;
  if (!accepts(GPUCRYPT_ERROR_FORMAT, [&] { stanza = age::take_stanza(rest); }) || !stanza)
    return false;
  std::vector<string_view> words = {stanza->type};
  words.insert(words.end(), stanza->arguments.begin(), stanza->arguments.end());
  require(as_text(age::format_stanza(words, as_bytes(stanza->body))) ==
              input.substr(0, input.size() - rest.size()),
          "a stanza has one text");
  return true;
}

bool age_recipients(string_view input) {
  age::KeySet keys;
  const bool taken = accepts(GPUCRYPT_ERROR_KEY, [&] { age::add_recipients(keys, input, "file"); });
  require(taken != keys.entries.empty(), "all the keys are added, or none");
  const std::string file = lower_case(as_text(decode_text(input)));
  for (const auto& recipient : keys.recipients()) {
    require(file.find(lower_case(split(recipient->to_text(), " ").back())) != std::string::npos,
            "a key has one text");
  }
  return taken;
}

bool age_identities(string_view input) {
  age::KeySet keys;
  const bool taken = accepts(GPUCRYPT_ERROR_KEY, [&] { age::add_identities(keys, input, "file"); });
  require(taken != keys.entries.empty(), "all the keys are added, or none");
  return taken;
}

std::string as_pem(const char* kind, string_view bytes) {
  const std::string characters = to_base64(as_bytes(bytes), Base64::padded);
  std::string pem = text("-----BEGIN {}-----\n", kind);
  for (size_t at = 0; at < characters.size(); at += 64) pem += characters.substr(at, 64) + '\n';
  return pem + text("-----END {}-----\n", kind);
}

// The two take SSH's bytes, since a change to their Base64 seldom gets past it.
bool ssh_public_key(string_view input) {
  return age_recipients(text("{} {}",
                             input.substr(0, 11).ends_with("rsa") ? "ssh-rsa" : "ssh-ed25519",
                             to_base64(as_bytes(input), Base64::padded)));
}

bool ssh_private_key(string_view input) {
  return age_identities(as_pem("OPENSSH PRIVATE KEY", input));
}

std::string wire(std::initializer_list<string_view> fields) {
  std::string bytes;
  for (const string_view field : fields) bytes += age::wire_string(field);
  return bytes;
}

std::string openssh_key(string_view public_key, string_view secret, bool encrypted) {
  using namespace std::string_literals;
  return "openssh-key-v1\0"s +
         (encrypted ? wire({"aes256-ctr", "bcrypt", wire({"salt"}) + "\0\0\0\1"s})
                    : wire({"none", "none", ""})) +
         "\0\0\0\1"s + wire({public_key, text("samesame{}", secret)});
}

std::string armored(string_view bytes) {
  std::string out;
  age::FileEncoder armor([&](age::ConstBytes more) { out += as_text(more); }, true);
  armor.write(as_bytes(bytes));
  armor.finish();
  return out;
}

std::optional<std::string> read_to_end(const std::function<age::ReadSome()>& open) {
  std::string bytes;
  const bool taken = accepts(GPUCRYPT_ERROR_FORMAT, [&] {
    const age::ReadSome read = open();
    std::vector<uint8_t> piece(100);
    while (const size_t size = read(piece)) bytes += as_text(piece).substr(0, size);
  });
  return taken ? std::optional(bytes) : std::nullopt;
}

bool age_armor(string_view input) {
  const age::SeekableSource source = {input.size(), [&](uint64_t offset, age::Bytes to) {
                                        std::copy_n(input.begin() + offset, to.size(), to.begin());
                                      }};
  const auto bytes = read_to_end(
      [&] { return age::without_armor(age::Lookahead(age::stream_source(source, 0))); });
  require(bytes == read_to_end([&] { return age::stream_source(age::without_armor(source), 0); }),
          "a file and a pipe are read alike");
  require(!bytes || without_white_space(armored(*bytes)) ==
                        without_white_space(as_text(decode_text(input))),
          "only white space may differ between two armors of one file");
  return bytes.has_value();
}

bool base64(string_view input) {
  bool taken = false;
  for (const Base64 form : {Base64::padded, Base64::unpadded}) {
    const auto bytes = from_base64(input, form);
    require(!bytes || to_base64(as_bytes(*bytes), form) == input, "bytes have one text");
    require(from_base64(to_base64(as_bytes(input), form), form) == input, "any bytes come back");
    taken = taken || bytes;
  }
  return taken;
}

bool base64_stream(string_view input) {
  const auto bytes = read_through<cli::Base64Reader>(input);
  require(bytes == from_base64(without_white_space(input), Base64::lenient),
          "line breaks change nothing");
  return bytes.has_value();
}

bool checksum_line(string_view input) {
  const auto entry = cli::ListParser().parse(input.substr(0, input.find('\n')));
  if (!entry) return false;
  require(!entry->name.empty() && entry->name.find('\0') == std::string::npos, "a name is a path");
  require(entry->hex.find_first_not_of("0123456789abcdef") == std::string::npos, "a digest is hex");
  const std::string line =
      cli::checksum_line(*cli::hash_named("sha256"), entry->hex, entry->name, {.tagged = true});
  const auto again = cli::ListParser().parse(without_line_end(line));
  // Blanks after a name may be dropped, by what files there are.
  require(again && again->hex == entry->hex && entry->name.starts_with(again->name),
          "what is written is read");
  return true;
}

bool checksum_list_name(string_view input) {
  const auto hash = cli::hash_of_list(input);
  require(!hash || cli::hash_named(hash->tag()) == hash, "a hash is found again by its tag");
  return hash.has_value();
}

// "NAME=value".
bool setting(string_view input) {
  const size_t equals = std::min(input.find('='), input.size());
  for (const SettingDefinition& definition : setting_definitions()) {
    if (input.substr(0, equals) != definition.name || equals == input.size()) continue;
    Settings parsed;
    return accepts(GPUCRYPT_ERROR_SETTING,
                   [&] { parse_setting(definition, input.substr(equals + 1), parsed); });
  }
  return false;
}

std::vector<std::string> setting_seeds() {
  std::vector<std::string> seeds = {"DEVICE=0, 1",
                                    "DEVICE=emulated:2",
                                    "THRESHOLD=1M,sm4-ctr:64 KiB",
                                    "CIPHERS=aes-128-ctr:sm4-cbc",
                                    "DIGESTS=sha256,blake3",
                                    "FAULT=launch:3",
                                    "THREADS=16",
                                    "EMULATION=blocking,reorder:7,shared:48K,no-mapping"};
  for (const SettingDefinition& each : setting_definitions())
    seeds.push_back(text("{}={}", each.name, each.preset));
  return seeds;
}

bool size(string_view input) {
  const auto bytes = size_from_text(input);
  require(!bytes || *bytes >= std::strtoull(std::string(input).c_str(), nullptr, 10),
          "a size does not wrap");
  require(bytes == size_from_text(upper_case(input)), "letter case changes nothing");
  return bytes.has_value();
}

bool text_file(string_view input) {
  const SecretBytes decoded = decode_text(input);
  if (is_utf16(input)) {
    require(decoded.size() >= input.size() / 2 - 1, "no character of UTF-16 is lost");
  } else {
    require(input.ends_with(as_text(decoded)) && decoded.size() + 3 >= input.size(),
            "other bytes stay");
  }
  return byte_order_mark(input) != ByteOrderMark::none;
}

std::string in_utf16(string_view ascii) {
  std::string wide = "\xFF\xFE";
  for (const char c : ascii) wide += {c, '\0'};
  return wide;
}

std::string in_bech32(string_view prefix, size_t size) {
  std::string key(prefix.size() + age::bech32_size(size), '\0');
  age::to_bech32(prefix, std::vector<uint8_t>(size, 1), key.data());
  return key;
}

std::vector<Target> make_targets() {
  // The header's parser checks no MAC, so its fields can be zeros.
  const std::string field(43, 'A');
  const auto header = [&](const std::string& stanzas) {
    return text("age-encryption.org/v1\n{}--- {}\n0123456789abcdef", stanzas, field);
  };
  const std::string x25519 = text("-> X25519 {0}\n{0}\n", field);
  const std::string recipient = "age1zvkyg2lqzraa2lnjvqej32nkuu0ues2s82hzrye869xeexvn73equnujwj";
  const std::string identity =
      "AGE-SECRET-KEY-1GFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPYYSJZGFPQ4EGAEX";
  const std::string hex(64, 'c');
  const std::string base_point = "X" + std::string(31, 'f');
  const std::string ed25519 = wire({"ssh-ed25519", base_point});
  const std::string rsa = wire({"ssh-rsa", "\3", std::string(257, 'A')});
  // clang-format off
  return {
    {"age_header", age_header, {header(x25519), header(text("-> scrypt {:.22} 18\n{}\n", field, field)),
                                header(text("-> other a b\n{:A<64}\n\n-> empty\n\n{}", "", x25519))}},
    {"age_stanza", age_stanza, {"-> done\n\n", text("-> file-key 0 a\n{:A<64}\nQUI\n", "")}},
    {"ssh_public_key", ssh_public_key, {ed25519, rsa}},
    {"ssh_private_key", ssh_private_key, {openssh_key(ed25519, ed25519 + wire({hex}), false),
                                          openssh_key(rsa, wire({"ssh-rsa", "M", "\7", "+", "\2", "\7", "\13"}), false),
                                          openssh_key(rsa, "12345678", true)}},
    {"age_recipients", age_recipients, {recipient, in_bech32("age1pq1", 1216), in_bech32("age1token1", 9),
                                        "ssh-ed25519 " + to_base64(as_bytes(ed25519), Base64::padded) + " zoe",
                                        in_utf16("# Zoe\r\n" + recipient + " # a\r\n")}},
    {"age_identities", age_identities, {"# created: today\n" + identity + "\n", in_utf16(identity),
                                        in_bech32("AGE-SECRET-KEY-PQ-1", 32), in_bech32("AGE-PLUGIN-A-1", 3),
                                        armored(header(text("-> scrypt {:.22} 18\n{}\n", field, field))),
                                        as_pem("OPENSSH PRIVATE KEY", openssh_key(ed25519, "12345678", true))}},
    {"age_armor", age_armor, {armored("a"), armored(std::string(48, 'b')), "\r\n" + armored(hex)}},
    {"base64", base64, {"", "QQ==", "QUI", "QUJD+/09"}},
    {"base64_stream", base64_stream, {"QUJD\r\nQUI=\r\n", "QU JD\tQQ\n=="}},
    {"checksum_line", checksum_line, {hex + "  name", "\\" + hex + " *a\\nb\\\\", field + "=  name\r",
                                      "SHA256 (a) = b) = " + hex, "SHA2-256(a)= " + field + "="}},
    {"checksum_list_name", checksum_list_name, {"a/b_SHA256SUMS.txt", "a.md5", "a.blake2b-256"}},
    {"setting", setting, setting_seeds()},
    {"size", size, {"16", "4K", " 8 MiB ", "16777215tb", "18446744073709551615"}},
    {"text_file", text_file, {"\xEF\xBB\xBFtext", in_utf16("text"), "\xFE\xFF\xD8\x3D\xDE\x01\x4E\x16"}},
  };
  // clang-format on
}

}  // namespace

std::span<const Target> targets() {
  static const std::vector<Target> all = make_targets();
  return all;
}

}  // namespace gpucrypt::fuzz
