#pragma once

#include <array>
#include <functional>
#include <string>
#include <system_error>
#include <vector>

#include "src/cli/commands/sum/hash_context.h"
#include "src/cli/io/folder_tree.h"
#include "src/cli/io/input_file.h"
#include "src/cli/io/memory_block.h"
#include "src/cli/io/progress.h"

namespace gpucrypt::cli {

struct FileDigest {
  SecretBytes bytes;      // it may be a derived key
  std::error_code error;  // why the file could not be read
};

// Small files are read side by side and hashed as batches. The others are streamed.
class FileHasher {
 public:
  using Reporter = std::function<void(size_t index, const FileDigest&)>;

  // These must outlive it. With a `root`, paths are those within it.
  FileHasher(const HashType& hash, const HashParameters& parameters,
             const RootFolder* root = nullptr);

  // Reports each file in order. The path "-" is standard input.
  void hash(const std::vector<std::string>& paths, const Reporter& report);

 private:
  struct File {
    const std::string* path;
    std::optional<uint64_t> size;   // of a regular file
    const uint8_t* data = nullptr;  // its contents, once read for a batch
  };

  InputFile open(const std::string& path, unsigned threads) const;
  bool is_small(const File& file) const;
  std::span<File> first_group(std::span<File> files) const;
  void read_group(std::span<File> group, MemoryBlock& buffer);
  SecretBytes hash_group(std::span<const File> group, Progress& progress);
  FileDigest stream(const std::string& path, Progress& progress);

  const HashType& hash_;
  const HashParameters& parameters_;
  const RootFolder* root_;
  unsigned threads_;
  std::array<MemoryBlock, 2> buffers_;  // one is read while the other is hashed
};

}  // namespace gpucrypt::cli
