#pragma once

#include <sys/stat.h>

#include <atomic>
#include <string>
#include <string_view>
#include <system_error>

#include "src/base/cores.h"
#include "src/base/descriptor.h"
#include "src/base/secret.h"
#include "src/cli/io/stream.h"

namespace gpucrypt::cli {

// For an errno value from reading. ENODATA says that the file shrank meanwhile.
std::error_code read_error(int number);

// A file, a pipe or, for the path "-", standard input. Errors are std::system_error.
class InputFile final : public InputStream {
 public:
  explicit InputFile(const std::string& path, unsigned threads = core_count());

  // Reads a descriptor from where it stands, and leaves it open.
  InputFile(int descriptor, std::string name, unsigned threads = 1);

  // Large reads of a regular file are spread over the cores: one thread cannot feed a GPU.
  size_t read(Bytes buffer) override;
  size_t read_some(Bytes buffer) override;
  std::optional<uint64_t> remaining() const override;
  void interrupt() override { interrupted_ = true; }

  // Consumes the next `size` bytes of a regular file, for read_at(), and returns their offset.
  // They must be there, and not yet peeked at.
  uint64_t claim(uint64_t size);

  // Any thread may call this.
  void read_at(uint64_t offset, Bytes buffer) const;

  // The next `size` bytes, or all that are left, without consuming them. Valid until the next call.
  std::string_view peek(size_t size);

  // Before any other reading, makes the rest read as decode_text() gives it. Only UTF-16 is then
  // held in memory as a whole.
  void read_as_text();

  // Consumes bytes that peek() has shown.
  void skip(size_t size) { ahead_start_ += size; }

  // What has been read from the file and not consumed. This never waits.
  std::string_view ahead() const;

  // On a terminal, waits for all that the user types or pastes: up to Ctrl-D or, if it is given,
  // a line that is `last_line`. So no prompt and no output can come between the lines.
  void await_typing(std::string_view last_line = {});

  // Consumes a line and returns it with its "\n", which the last may lack; empty at the end. Fails
  // if it is longer than `limit`. Valid until the next call.
  std::string_view read_line(size_t limit);

  // The path, or "standard input".
  const std::string& name() const { return name_; }
  int descriptor() const { return file_.get(); }
  bool is_same_file(const struct stat& other) const;
  bool is_terminal() const { return isatty(file_.get()) != 0; }

 private:
  void adopt(int descriptor);
  bool read_ahead();
  size_t read_once(Bytes buffer);
  size_t read_in_parallel(Bytes buffer);

  std::string name_;
  Descriptor file_;
  struct stat status_ {};
  std::atomic<uint64_t> unread_ = 0;  // of a regular file, by its size when opened
  SecretBytes ahead_;                 // read from the file, and from ahead_start_ on not consumed
  size_t ahead_start_ = 0;
  bool ended_ = false;
  std::atomic<bool> interrupted_ = false;
  unsigned threads_ = 1;
};

}  // namespace gpucrypt::cli
