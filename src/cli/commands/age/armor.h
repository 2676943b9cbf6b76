// age's ASCII armor: strict PEM (RFC 7468) around the binary file.
#pragma once

#include <string>

#include "src/cli/io/base64_stream.h"
#include "src/cli/io/input_file.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

inline constexpr std::string_view armor_end_line = "-----END AGE ENCRYPTED FILE-----";

class ArmorWriter final : public OutputStream {
 public:
  explicit ArmorWriter(OutputStream& sink);
  void write(ConstBytes data) override { base64_.write(data); }
  void finish();

 private:
  OutputStream& sink_;
  Base64Writer base64_;
};

// Whether the input begins as armor does. Consumes nothing.
bool is_armored(InputFile& input);

// Takes LF or CRLF, and white space around the whole. Anything else would make files malleable.
class ArmorReader final : public InputStream {
 public:
  explicit ArmorReader(InputFile& input);
  size_t read(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override;
  void interrupt() override { input_.interrupt(); }

 private:
  static constexpr size_t line_bytes = 48;

  std::string_view next_line();
  void check_spacing(std::string_view line) const;
  void decode_line();
  [[noreturn]] void refuse(const char* fault) const;

  InputFile& input_;
  uint64_t line_number_ = 0;
  std::string decoded_;
  ConstBytes unread_;  // of decoded_
  bool after_short_line_ = false;
  bool ended_ = false;
};

}  // namespace gpucrypt::cli
