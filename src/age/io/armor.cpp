#include "src/age/io/armor.h"

#include <algorithm>
#include <array>
#include <memory>

#include "src/base/base64.h"
#include "src/base/bytes.h"
#include "src/base/error.h"
#include "src/base/text_file.h"

namespace gpucrypt::age {
namespace {

constexpr std::string_view begin_line = "-----BEGIN AGE ENCRYPTED FILE-----";
constexpr std::string_view end_line = "-----END AGE ENCRYPTED FILE-----";
constexpr size_t columns = 64;
constexpr size_t line_bytes = columns / 4 * 3;
constexpr size_t most_white_space = 1024;  // before the armor, and after it
constexpr size_t text_step = 256 * kib;
constexpr size_t lines_per_mark = 2048;
constexpr size_t npos = std::string_view::npos;

class Decoder {
 public:
  // `text` starts after this many lines.
  Decoder(Lookahead text, uint64_t lines) : text_(std::move(text)), line_number_(lines) {}

  void read_begin_line() {
    if (byte_order_mark(text_.fill(3, most_white_space)) == ByteOrderMark::utf8) text_.skip(3);
    std::string_view line = next_line();
    while (trimmed(line).empty() && text_.position() <= most_white_space) line = next_line();
    check_spacing(line);
    if (line != begin_line) refuse("expected -----BEGIN AGE ENCRYPTED FILE-----");
  }

  size_t read_some(Bytes to) {
    size_t done = 0;
    while (done < to.size()) {
      if (used_ == decoded_.size()) {
        if (ended_ || (done != 0 && text_.ahead().find('\n') == npos)) break;
        decode(next_line());
      }
      const size_t size =
          decoded_.copy(reinterpret_cast<char*>(&to[done]), to.size() - done, used_);
      used_ += size;
      done += size;
    }
    return done;
  }

  // Returns how many bytes the line holds; 0 at the end. A full line's characters go unchecked.
  size_t skip_line() {
    const std::string_view line = next_line();
    if (line.size() == columns && line.front() != '-' && line.back() != '=' && !after_short_line_) {
      return line_bytes;
    }
    decode(line);
    return used_ = decoded_.size();
  }

  uint64_t position() const { return text_.position(); }
  uint64_t line_number() const { return line_number_; }

 private:
  std::string_view next_line() {
    ++line_number_;
    std::string_view ahead = text_.ahead();
    size_t end = ahead.find('\n');
    while (end == npos && ahead.size() <= most_white_space && !text_.has_ended()) {
      ahead = text_.fill(ahead.size() + 1, text_step);
      end = ahead.find('\n');
    }
    const std::string_view line = ahead.substr(0, end == npos ? end : end + 1);
    if (line.empty()) refuse("the file was cut short before the end line");
    if (line.size() > most_white_space) refuse("the line is too long");
    text_.skip(line.size());
    return without_line_end(line);
  }

  void decode(std::string_view line) {
    decoded_.clear();
    used_ = 0;
    if (line.starts_with(end_line) && trimmed(line) == end_line) {
      const std::string_view rest = text_.fill(most_white_space + 1, 0);
      if (rest.size() > most_white_space || !trimmed(rest).empty()) {
        refuse("the file was extended after the end line");
      }
      ended_ = true;
      return;
    }
    if (after_short_line_ || line.empty() || line.size() > columns ||
        !decode_base64(line, Base64::padded, decoded_)) {
      decoded_.clear();
      check_spacing(line);
      refuse(after_short_line_ ? "expected -----END AGE ENCRYPTED FILE----- after a short line"
                               : "expected up to 64 characters of padded Base64");
    }
    after_short_line_ = decoded_.size() < line_bytes;
  }

  void check_spacing(std::string_view line) const {
    if (trimmed(line) != line || line.find('\r') != npos) {
      refuse("the format forbids spaces around a line, and line ends other than LF or CRLF");
    }
  }

  [[noreturn]] void refuse(const char* fault) const {
    fail(GPUCRYPT_ERROR_FORMAT, "bad armor at line {}: {}", line_number_, fault);
  }

  Lookahead text_;
  uint64_t line_number_;
  std::string decoded_;
  size_t used_ = 0;  // of decoded_
  bool after_short_line_ = false;
  bool ended_ = false;
};

// Line ends may differ, so a line's place cannot be computed: some are marked.
class IndexedArmor {
 public:
  explicit IndexedArmor(const SeekableSource& text) : text_(text) {
    Decoder decoder(Lookahead(stream_source(text, 0)), 0);
    decoder.read_begin_line();
    lines_before_ = decoder.line_number();
    for (size_t line = 0, size = 1; size != 0; ++line, size_ += size) {
      if (line % lines_per_mark == 0) marks_.push_back(decoder.position());
      size = decoder.skip_line();
    }
  }

  uint64_t size() const { return size_; }

  void read_at(uint64_t offset, Bytes to) const {
    const uint64_t line = offset / line_bytes;
    Decoder decoder(Lookahead(stream_source(text_, marks_.at(line / lines_per_mark))),
                    lines_before_ + round_down(line, lines_per_mark));
    for (size_t i = 0; i < line % lines_per_mark; ++i) decoder.skip_line();
    std::array<uint8_t, line_bytes> unwanted{};
    decoder.read_some(Bytes(unwanted).first(offset % line_bytes));
    while (!to.empty()) {
      const size_t size = decoder.read_some(to);
      if (size == 0) fail(GPUCRYPT_ERROR_FORMAT, "the file changed while it was being read");
      to = to.subspan(size);
    }
  }

 private:
  SeekableSource text_;
  std::vector<uint64_t> marks_;
  uint64_t lines_before_ = 0;
  uint64_t size_ = 0;
};

}  // namespace

bool begins_as_armor(Lookahead& stream) {
  if (stream.fill(4, most_white_space).starts_with("age-")) return false;
  for (;; stream.fill(stream.ahead().size() + 1, most_white_space)) {
    if (stream.ahead().find("-----BEGIN AGE") != npos) return true;
    if (stream.has_ended() || stream.ahead().size() >= most_white_space) return false;
  }
}

ReadSome without_armor(Lookahead text) {
  const auto decoder = std::make_shared<Decoder>(std::move(text), 0);
  decoder->read_begin_line();
  return [decoder](Bytes to) { return decoder->read_some(to); };
}

SeekableSource without_armor(const SeekableSource& text) {
  const auto armor = std::make_shared<const IndexedArmor>(text);
  return {armor->size(), [armor](uint64_t offset, Bytes to) { armor->read_at(offset, to); }};
}

FileEncoder::FileEncoder(Sink sink, bool armored) : sink_(std::move(sink)), armored_(armored) {
  if (armored) sink_(as_bytes(text("{}\n", begin_line)));
}

void FileEncoder::write(ConstBytes bytes) {
  if (!armored_) return sink_(bytes);
  for (size_t at = 0; at < bytes.size(); at += text_step) {
    pending_ += as_text(bytes).substr(at, text_step);
    encode(round_down(pending_.size(), line_bytes));
  }
}

void FileEncoder::finish() {
  if (!armored_) return;
  encode(pending_.size());
  sink_(as_bytes(text("{}\n", end_line)));
}

void FileEncoder::encode(size_t size) {
  if (size == 0) return;
  const std::string characters = to_base64(as_bytes(pending_).first(size), Base64::padded);
  pending_.erase(0, size);
  lines_.clear();
  for (size_t at = 0; at < characters.size(); at += columns) {
    lines_.append(characters, at, columns) += '\n';
  }
  sink_(as_bytes(lines_));
}

}  // namespace gpucrypt::age
