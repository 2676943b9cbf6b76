// Base64 as `openssl enc -a` has it.
#pragma once

#include <openssl/evp.h>

#include <vector>

#include "src/base/owned.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// Takes lines of any length.
class Base64Source final : public Source {
 public:
  explicit Base64Source(Source& text);

  size_t read(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override;
  void interrupt() override { source_.interrupt(); }

 private:
  void decode_more();

  Source& source_;
  Owned<EVP_ENCODE_CTX> context_;
  std::vector<uint8_t> text_;
  std::vector<uint8_t> decoded_;
  ConstBytes unread_;
  bool padded_ = false;
  bool ended_ = false;
};

class Base64Sink final : public Sink {
 public:
  Base64Sink(Sink& text, bool one_line);

  void write(ConstBytes data) override;
  void finish();

 private:
  void pass_on(int size);

  Sink& sink_;
  bool one_line_;
  Owned<EVP_ENCODE_CTX> context_;
  std::vector<uint8_t> text_;
};

}  // namespace gpucrypt::cli
