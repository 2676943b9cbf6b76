// Base64 as `openssl enc -a` has it.
#pragma once

#include <string>
#include <vector>

#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// Takes lines of any length.
class Base64Reader final : public InputStream {
 public:
  explicit Base64Reader(InputStream& text);

  size_t read(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override;
  void interrupt() override { source_.interrupt(); }

 private:
  void decode_more();

  InputStream& source_;
  std::vector<uint8_t> text_;  // begins with the characters of an unfinished group
  size_t kept_ = 0;            // how many those are
  std::string decoded_;
  ConstBytes unread_;  // of decoded_
  bool padded_ = false;
  bool ended_ = false;
};

// Writes lines of 64 characters, or one without an end.
class Base64Writer final : public OutputStream {
 public:
  Base64Writer(OutputStream& text, bool one_line) : sink_(text), one_line_(one_line) {}

  void write(ConstBytes data) override;
  void finish();

 private:
  void encode(size_t size);

  OutputStream& sink_;
  bool one_line_;
  std::vector<uint8_t> pending_;
  std::string lines_;
};

}  // namespace gpucrypt::cli
