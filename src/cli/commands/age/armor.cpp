#include "src/cli/commands/age/armor.h"

#include "src/base/base64.h"
#include "src/base/spans.h"
#include "src/base/text_file.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

constexpr std::string_view begin_line = "-----BEGIN AGE ENCRYPTED FILE-----";
constexpr size_t columns = 64;
constexpr size_t most_white_space = 1024;  // before the armor, and after it

}  // namespace

ArmorWriter::ArmorWriter(OutputStream& sink) : sink_(sink), base64_(sink, /*one_line=*/false) {
  sink_.write(as_bytes(std::string(begin_line) + '\n'));
}

void ArmorWriter::finish() {
  base64_.finish();
  sink_.write(as_bytes(std::string(armor_end_line) + '\n'));
}

bool is_armored(InputFile& input) {
  const std::string_view start = input.peek(most_white_space);
  return !start.starts_with("age-") && start.find("-----BEGIN AGE") != std::string_view::npos;
}

ArmorReader::ArmorReader(InputFile& input) : input_(input) {
  input_.read_as_text();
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
  if (line.starts_with(armor_end_line) && trimmed(line) == armor_end_line) {
    const std::string_view rest = input_.peek(most_white_space + 1);
    if (rest.size() > most_white_space || !trimmed(rest).empty()) {
      refuse("the file was extended after the end line");
    }
    ended_ = true;
    return;
  }
  check_spacing(line);
  if (after_short_line_) refuse("expected -----END AGE ENCRYPTED FILE----- after a short line");

  if (line.empty() || line.size() > columns || !decode_base64(line, Base64::padded, decoded_)) {
    refuse("expected up to 64 characters of padded Base64");
  }
  unread_ = as_bytes(decoded_);
  after_short_line_ = unread_.size() < line_bytes;
}

void ArmorReader::refuse(const char* fault) const {
  fail("{}: bad armor at line {}: {}", input_.name(), line_number_, fault);
}

}  // namespace gpucrypt::cli
