// The library's reader and writer of age files, as streams. Their errors name no file.
#pragma once

#include <gpucrypt_age.h>

#include <exception>

#include "src/base/owned.h"
#include "src/cli/commands/age/keys.h"
#include "src/cli/io/output_file.h"

namespace gpucrypt::cli {

// What is wrong with an age file, as opposed to a failure that names its own subject.
class BadAgeFile : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

class AgeReader final : public InputStream {
 public:
  // Reads the header, and unlocks the file.
  AgeReader(InputFile& input, AgeKeys& keys);
  AgeReader(const AgeReader&) = delete;
  AgeReader& operator=(const AgeReader&) = delete;

  size_t read(Bytes buffer) override;
  size_t read_some(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override { return input_.remaining(); }
  void interrupt() override { input_.interrupt(); }

  bool has_trait(unsigned trait) const {
    return (gpucrypt_age_reader_traits(reader_.get()) & trait) != 0;
  }
  void rekey(const AgeKeys& keys, OutputFile& output);

 private:
  static int read_input(void* self, void* buffer, size_t size, size_t* done);
  void check_call(gpucrypt_status status) const;

  InputFile& input_;
  std::exception_ptr input_failure_;
  std::exception_ptr damage_;  // thrown once the bytes before it have been taken
  Owned<gpucrypt_age_reader> reader_{nullptr, gpucrypt_age_reader_free};
};

class AgeWriter final : public OutputStream {
 public:
  AgeWriter(OutputStream& sink, const AgeKeys& keys, unsigned flags);
  AgeWriter(const AgeWriter&) = delete;
  AgeWriter& operator=(const AgeWriter&) = delete;

  void write(ConstBytes data) override;
  void finish();

 private:
  static int write_output(void* self, const void* buffer, size_t size);
  void check_call(gpucrypt_status status) const;

  OutputStream& sink_;
  std::exception_ptr output_failure_;
  Owned<gpucrypt_age_writer> writer_{nullptr, gpucrypt_age_writer_free};
};

}  // namespace gpucrypt::cli
