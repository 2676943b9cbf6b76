#pragma once

#include <string>

#include "src/base/descriptor.h"
#include "src/cli/io/input_file.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

enum class OutputKind {
  ordinary,  // replaces a file that is there, and keeps its permissions
  key,       // only its owner may read it, and it replaces nothing
};

// A file that appears only at commit(): until then it has a temporary name, which is removed on
// an error or a fatal signal. A link is followed. A device, a pipe or, for the path "-", standard
// output is written directly. One may exist at a time.
class OutputFile final : public OutputStream {
 public:
  // Refuses to write to the file that `input`, if any, reads.
  OutputFile(const std::string& path, const InputFile* input,
             OutputKind kind = OutputKind::ordinary);
  ~OutputFile() override;

  void write(ConstBytes data) override;
  void commit();

  bool is_terminal() const { return isatty(file_.get()) != 0; }

 private:
  void create_temporary(const struct stat* replaced);

  std::string name_;
  OutputKind kind_;
  std::string target_;
  std::string temporary_;  // empty when writing directly
  Descriptor file_;
};

}  // namespace gpucrypt::cli
