#include "src/cli/commands/sum/list_checker.h"

#include "src/base/text_file.h"
#include "src/cli/commands/sum/checksum_list.h"
#include "src/cli/commands/sum/file_hasher.h"
#include "src/cli/io/input_file.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_line = 64 << 10;
// A list is checked this much at a time, so it can be of any length.
constexpr size_t window_bytes = 16 << 20;
constexpr size_t most_lines_named = 10;

class ListChecker {
 public:
  ListChecker(const std::string& path, const gpucrypt_algorithm* hash, size_t digest_size,
              const CheckOptions& options)
      : list_(path), options_(options), hash_(hash), digest_size_(digest_size) {}

  bool run() {
    list_.read_as_text();
    for (size_t number = 1;; ++number) {
      std::string_view line = list_.read_line(longest_line);
      if (line.empty()) break;
      pending_bytes_ += line.size();
      if (line.ends_with('\n')) {
        line.remove_suffix(1);
      } else if (number == 1) {
        // In a list without any line feed, carriage returns end the lines.
        for (size_t end = 0; (end = line.find('\r')) != std::string_view::npos; ++number) {
          take(line.substr(0, end), number);
          line.remove_prefix(end + 1);
        }
      }
      take(line, number);
      if (pending_bytes_ >= window_bytes) check_pending();
    }
    check_pending();
    return conclude();
  }

 private:
  void take(std::string_view line, size_t number) {
    // Lists that were joined have a mark each.
    if (byte_order_mark(line) == ByteOrderMark::utf8) line.remove_prefix(3);
    if (trimmed(line).empty() || trimmed(line).starts_with('#')) return;
    std::optional<ListEntry> entry = parse_checksum_line(line);
    if (entry && hash_ == nullptr) {
      guessed_ = entry->hash == nullptr;
      hash_ = guessed_ ? &algorithm_named("blake3") : entry->hash;
    }
    if (entry && digest_size_ == 0) digest_size_ = hash_->digest_size;
    if (entry && (entry->hash == nullptr || entry->hash == hash_) &&
        entry->hex.size() == 2 * digest_size_) {
      names_.push_back(std::move(entry->name));
      expected_.push_back(std::move(entry->hex));
      ++listed_;
    } else if (++malformed_ <= most_lines_named) {
      complain(text("{}: {}: improperly formatted checksum line", list_.name(), number));
    }
  }

  void check_pending() {
    pending_bytes_ = 0;
    if (names_.empty()) return;
    if (!hasher_) hasher_.emplace(*hash_, digest_size_);
    hasher_->hash(names_, [&](size_t i, const FileDigest& digest) {
      judge(names_[i], expected_[i], digest);
    });
    names_.clear();
    expected_.clear();
  }

  void judge(const std::string& name, const std::string& expected, const FileDigest& digest) {
    if (options_.ignore_missing && digest.error == std::errc::no_such_file_or_directory) return;
    const std::string shown = verdict_name(*hash_, name);
    std::string verdict = "FAILED";
    if (digest.error) {
      ++unreadable_;
      const std::string cause = digest.error.message();
      if (!is_blake3(*hash_)) complain(shown + ": " + cause);
      verdict += is_blake3(*hash_) ? text(" ({} (os error {}))", cause, digest.error.value())
                                   : " open or read";
    } else if (digest.hex != expected) {
      ++mismatched_;
    } else {
      ++matched_;
      verdict = "OK";
      if (options_.quiet) return;
    }
    if (!options_.status_only) print("{}: {}\n", shown, verdict);
  }

  bool conclude() const {
    if (listed_ == 0) {
      warn(list_.name() + ": no properly formatted checksum lines found");
    } else {
      count(malformed_, "line is", "lines are", "improperly formatted");
      count(unreadable_, "listed file", "listed files", "could not be read");
      count(mismatched_, "computed checksum", "computed checksums", "did NOT match");
      if (options_.ignore_missing && matched_ == 0) {
        complain(list_.name() + ": no file was verified");
      }
    }
    if (guessed_ && matched_ == 0 && (listed_ == 0 || mismatched_ > 0)) {
      complain("the list was read as BLAKE3: one from sha256sum, say, needs -a sha256");
    }
    if (matched_ == 0 || unreadable_ > 0 || mismatched_ > 0) return false;
    return malformed_ == 0 || !(options_.strict || is_blake3(*hash_));
  }

  void count(size_t number, const char* one, const char* many, const char* what) const {
    if (number == 0) return;
    complain(text("WARNING: {} {} {}", number, number == 1 ? one : many, what));
  }

  void complain(const std::string& text) const {
    if (!options_.status_only) warn(text);
  }

  InputFile list_;
  CheckOptions options_;
  const gpucrypt_algorithm* hash_;
  size_t digest_size_;
  bool guessed_ = false;
  std::optional<FileHasher> hasher_;
  std::vector<std::string> names_;
  std::vector<std::string> expected_;
  size_t pending_bytes_ = 0;
  size_t listed_ = 0;
  size_t malformed_ = 0;
  size_t matched_ = 0;
  size_t mismatched_ = 0;
  size_t unreadable_ = 0;
};

}  // namespace

bool check_list(const std::string& path, const gpucrypt_algorithm* hash, size_t digest_size,
                const CheckOptions& options) {
  try {
    return ListChecker(path, hash, digest_size, options).run();
  } catch (const std::system_error& error) {
    warn(error.what());
    return false;
  }
}

}  // namespace gpucrypt::cli
