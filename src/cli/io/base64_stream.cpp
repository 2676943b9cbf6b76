#include "src/cli/io/base64.h"

#include <algorithm>

#include "src/cli/support/failure.h"
#include "src/cli/support/text.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t step = 64 << 10;

Owned<EVP_ENCODE_CTX> new_context() {
  Owned<EVP_ENCODE_CTX> context(EVP_ENCODE_CTX_new(), EVP_ENCODE_CTX_free);
  if (!context) throw std::bad_alloc();
  return context;
}

}  // namespace

Base64Source::Base64Source(Source& text)
    : source_(text), context_(new_context()), text_(step), decoded_(step) {
  EVP_DecodeInit(context_.get());
}

size_t Base64Source::read(Bytes buffer) {
  size_t done = 0;
  while (done < buffer.size() && !(unread_.empty() && ended_)) {
    if (unread_.empty()) decode_more();
    done += take_bytes(unread_, buffer.subspan(done));
  }
  return done;
}

std::optional<uint64_t> Base64Source::remaining() const {
  const auto text = source_.remaining();
  return text ? std::optional(*text / 4 * 3) : std::nullopt;
}

void Base64Source::decode_more() {
  const ConstBytes text = ConstBytes(text_).first(source_.read(text_));
  ended_ = text.empty();
  const std::string_view content = trimmed(as_text(text));
  // OpenSSL would quietly stop at a dash, and go on after padding.
  bool valid = content.find('-') == std::string_view::npos &&
               !(padded_ && content.find_first_not_of("= \t\r\n") != std::string_view::npos);
  padded_ = padded_ || content.ends_with('=');
  int size = 0;
  valid = valid && (ended_ ? EVP_DecodeFinal(context_.get(), decoded_.data(), &size)
                           : EVP_DecodeUpdate(context_.get(), decoded_.data(), &size, text.data(),
                                              static_cast<int>(text.size()))) >= 0;
  if (!valid) fail("the input is not Base64");
  unread_ = ConstBytes(decoded_).first(size);
}

Base64Sink::Base64Sink(Sink& text, bool one_line)
    : sink_(text), one_line_(one_line), context_(new_context()), text_(EVP_ENCODE_LENGTH(step)) {
  EVP_EncodeInit(context_.get());
}

void Base64Sink::write(ConstBytes data) {
  for (size_t at = 0; at < data.size(); at += step) {
    int size = 0;
    EVP_EncodeUpdate(context_.get(), text_.data(), &size, &data[at],
                     static_cast<int>(std::min(step, data.size() - at)));
    pass_on(size);
  }
}

void Base64Sink::finish() {
  int size = 0;
  EVP_EncodeFinal(context_.get(), text_.data(), &size);
  pass_on(size);
}

void Base64Sink::pass_on(int size) {
  const auto end = text_.begin() + size;
  sink_.write({text_.begin(), one_line_ ? std::remove(text_.begin(), end, '\n') : end});
}

}  // namespace gpucrypt::cli
