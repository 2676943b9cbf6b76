// age's ASCII armor: strict PEM (RFC 7468) around the binary file.
#pragma once

#include <array>

#include "src/cli/io/base64.h"
#include "src/cli/io/input.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

class ArmorWriter final : public Sink {
 public:
  explicit ArmorWriter(Sink& sink);
  void write(ConstBytes data) override { base64_.write(data); }
  void finish();

 private:
  Sink& sink_;
  Base64Sink base64_;
};

// Whether the input begins as armor does. Consumes nothing.
bool is_armored(Input& input);

// Takes LF or CRLF, and white space around the whole. Anything else would make files malleable.
class ArmorReader final : public Source {
 public:
  explicit ArmorReader(Input& input);
  size_t read(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override;
  void interrupt() override { input_.interrupt(); }

 private:
  static constexpr size_t line_bytes = 48;

  std::string_view next_line();
  void check_spacing(std::string_view line) const;
  void decode_line();
  [[noreturn]] void refuse(const char* fault) const;

  Input& input_;
  uint64_t line_number_ = 0;
  std::array<uint8_t, line_bytes> decoded_{};
  ConstBytes unread_;  // of decoded_
  bool after_short_line_ = false;
  bool ended_ = false;
};

}  // namespace gpucrypt::cli
