#include "src/cli/commands/age/armor.h"

#include <openssl/evp.h>

#include "src/cli/support/failure.h"
#include "src/cli/support/text.h"

namespace gpucrypt::cli {
namespace {

constexpr std::string_view begin_line = "-----BEGIN AGE ENCRYPTED FILE-----";
constexpr std::string_view end_line = "-----END AGE ENCRYPTED FILE-----";
constexpr size_t columns = 64;
constexpr size_t most_white_space = 1024;  // before the armor, and after it

}  // namespace

ArmorWriter::ArmorWriter(Sink& sink) : sink_(sink), base64_(sink, /*one_line=*/false) {
  sink_.write(as_bytes(std::string(begin_line) + '\n'));
}

void ArmorWriter::finish() {
  base64_.finish();
  sink_.write(as_bytes(std::string(end_line) + '\n'));
}

bool is_armored(Input& input) {
  const std::string_view start = input.peek(most_white_space);
  return !start.starts_with("age-") && start.find("-----BEGIN AGE") != std::string_view::npos;
}

ArmorReader::ArmorReader(Input& input) : input_(input) {
  const std::string_view start = input_.peek(most_white_space);
  input_.skip(start.size() - without_byte_order_mark(start).size());
  std::string_view line = next_line();
  while (trimmed(line).empty()) line = next_line();
  check_spacing(line);
  if (line != begin_line) refuse("expected -----BEGIN AGE ENCRYPTED FILE-----");
}

size_t ArmorReader::read(Bytes buffer) {
  size_t done = 0;
  while (done < buffer.size() && !ended_) {
    if (unread_.empty()) decode_line();
    done += take_bytes(unread_, buffer.subspan(done));
  }
  return done;
}

std::optional<uint64_t> ArmorReader::remaining() const {
  const std::optional<uint64_t> text = input_.remaining();
  return text ? std::optional(*text / (columns + 1) * line_bytes) : std::nullopt;
}

std::string_view ArmorReader::next_line() {
  const std::string_view line = input_.read_line(most_white_space);
  ++line_number_;
  if (line.empty()) refuse("the file was cut short before the end line");
  return without_line_end(line);
}

void ArmorReader::check_spacing(std::string_view line) const {
  if (trimmed(line) != line || line.find('\r') != std::string_view::npos) {
    refuse("the format forbids spaces around a line, and line ends other than LF or CRLF");
  }
}

void ArmorReader::decode_line() {
  const std::string_view line = next_line();
  if (line.starts_with(end_line) && trimmed(line) == end_line) {
    const std::string_view rest = input_.peek(most_white_space + 1);
    if (rest.size() > most_white_space || !trimmed(rest).empty()) {
      refuse("the file was extended after the end line");
    }
    ended_ = true;
    return;
  }
  check_spacing(line);
  if (after_short_line_) refuse("expected -----END AGE ENCRYPTED FILE----- after a short line");

  constexpr const char* not_base64 = "expected up to 64 characters of padded Base64";
  if (line.empty() || line.size() > columns) refuse(not_base64);
  int size = EVP_DecodeBlock(decoded_.data(), as_bytes(line).data(), static_cast<int>(line.size()));
  size -= line.ends_with("==") ? 2 : line.ends_with('=') ? 1 : 0;
  if (size <= 0) refuse(not_base64);
  // OpenSSL decodes several spellings alike; only the one that it would write is right.
  std::array<uint8_t, columns + 1> again{};
  if (as_text(Bytes(again).first(EVP_EncodeBlock(again.data(), decoded_.data(), size))) != line) {
    refuse(not_base64);
  }
  unread_ = ConstBytes(decoded_).first(size);
  after_short_line_ = unread_.size() < line_bytes;
}

void ArmorReader::refuse(const char* fault) const {
  fail(text("{}: bad armor at line {}: {}", input_.name(), line_number_, fault));
}

}  // namespace gpucrypt::cli
