// Reads one age file. gpucrypt_age.h has the contracts.
#pragma once

#include <atomic>

#include "src/age/io/sink.h"
#include "src/age/keys/envelope.h"
#include "src/age/payload/open_ranges.h"

namespace gpucrypt::age {

class Reader {
 public:
  // Each reads the header.
  explicit Reader(const SeekableSource& source);
  explicit Reader(ReadSome source);

  const Header& header() const { return parsed_.header; }
  bool is_armored() const { return armored_; }
  bool is_seekable() const { return seekable_.has_value(); }

  void unlock(const KeySet& keys);

  uint64_t size();
  void seek(uint64_t offset) { position_ = offset; }

  // Sets `done` even when it fails.
  void read(const Output& to, const Order& order, size_t& done);
  void read_ranges(std::vector<Range> ranges, const Order& order);

  // Writes the same file with a header for other keys.
  void rekey(const KeySet& keys, const Sink& sink);

 private:
  void read_header(Lookahead& stream);
  const PayloadKey& key() const;
  ReadAt payload() const;
  Layout whole_layout() const;
  Layout advance_stream(size_t wanted);
  bool verifies(const Layout& layout, uint64_t chunk, bool as_last) const;
  bool is_misplaced(const Layout& layout, uint64_t chunk) const;
  void check_end(const Layout& layout);
  void read_directly(const Output& to, const Order& order, size_t& done);
  void read_through_cache(const Output& to, size_t& done);

  std::optional<SeekableSource> seekable_;
  std::optional<Lookahead> stream_;  // if it is not seekable; holds the chunks in use
  bool armored_ = false;
  ParsedHeader parsed_{};
  std::optional<FileKey> file_key_;
  std::optional<PayloadKey> payload_key_;
  uint64_t position_ = 0;
  std::atomic<bool> end_verified_ = false;

  // Plaintext from cache_start_ on, which small reads to host memory share.
  SecretBytes cache_;
  uint64_t cache_start_ = 0;
  size_t cache_size_ = 0;
};

}  // namespace gpucrypt::age
