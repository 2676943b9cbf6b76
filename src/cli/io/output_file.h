#pragma once

#include <gpucrypt_age.h>

#include <string>

#include "src/base/owned.h"
#include "src/cli/io/input_file.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// The library's file that appears only at commit(), or for the path "-" standard output. Flags are
// those of gpucrypt_output_new().
class OutputFile final : public OutputStream {
 public:
  // Refuses to write to the file that `input`, if any, reads.
  OutputFile(const std::string& path, const InputFile* input, unsigned flags = 0);
  OutputFile(int folder, const std::string& name, unsigned flags);

  void write(ConstBytes data) override;
  void commit();

  int descriptor() const {
    return output_ ? gpucrypt_output_descriptor(output_.get()) : STDOUT_FILENO;
  }
  bool is_terminal() const { return isatty(descriptor()) != 0; }

 private:
  void create(int folder, unsigned flags);

  std::string name_;
  Owned<gpucrypt_output> output_{nullptr, gpucrypt_output_free};
};

}  // namespace gpucrypt::cli
