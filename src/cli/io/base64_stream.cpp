#include "src/cli/io/base64_stream.h"

#include <algorithm>
#include <cstring>

#include "src/base/base64.h"
#include "src/base/spans.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t step = 64 << 10;
constexpr size_t columns = 64;
constexpr size_t line_bytes = columns / 4 * 3;

bool is_white_space(uint8_t c) {
  return c <= ' ' && (c == '\n' || c == '\r' || c == ' ' || c == '\t');
}

}  // namespace

Base64Reader::Base64Reader(InputStream& text) : source_(text), text_(step) {}

size_t Base64Reader::read(Bytes buffer) {
  size_t done = 0;
  while (done < buffer.size() && !(unread_.empty() && ended_)) {
    if (unread_.empty()) decode_more();
    done += take_bytes(unread_, buffer.subspan(done));
  }
  return done;
}

std::optional<uint64_t> Base64Reader::remaining() const {
  const auto text = source_.remaining();
  return text ? std::optional(*text / 4 * 3) : std::nullopt;
}

void Base64Reader::decode_more() {
  const size_t added = source_.read(Bytes(text_).subspan(kept_));
  ended_ = added == 0;
  const auto end = std::remove_if(text_.begin(), text_.begin() + kept_ + added, is_white_space);
  const std::string_view characters = as_text({text_.begin(), end});
  kept_ = ended_ ? 0 : characters.size() % 4;
  const std::string_view groups = characters.substr(0, characters.size() - kept_);
  // OpenSSL would quietly stop at a dash, and go on after padding.
  if ((padded_ && !groups.empty()) || !decode_base64(groups, Base64::lenient, decoded_)) {
    fail("the input is not Base64");
  }
  padded_ = padded_ || groups.ends_with('=');
  std::memmove(text_.data(), characters.data() + groups.size(), kept_);
  unread_ = as_bytes(decoded_);
}

void Base64Writer::write(ConstBytes data) {
  for (size_t at = 0; at < data.size(); at += step) {
    const ConstBytes piece = data.subspan(at, std::min(step, data.size() - at));
    pending_.insert(pending_.end(), piece.begin(), piece.end());
    encode(pending_.size() / line_bytes * line_bytes);
  }
}

void Base64Writer::finish() { encode(pending_.size()); }

void Base64Writer::encode(size_t size) {
  const std::string characters = to_base64(ConstBytes(pending_).first(size), Base64::padded);
  pending_.erase(pending_.begin(), pending_.begin() + size);
  if (one_line_) return sink_.write(as_bytes(characters));
  lines_.clear();
  for (size_t at = 0; at < characters.size(); at += columns) {
    lines_.append(characters, at, columns) += '\n';
  }
  sink_.write(as_bytes(lines_));
}

}  // namespace gpucrypt::cli
