#include "src/cli/commands/sum/list_checker.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include "src/base/text_file.h"
#include "src/cli/commands/sum/checksum_list.h"
#include "src/cli/commands/sum/file_hasher.h"
#include "src/cli/io/input_file.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/hex.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_line = 64 << 10;
// A list is checked this much at a time, so it can be of any length.
constexpr size_t window_bytes = 16 << 20;
constexpr size_t most_lines_named = 10;
// A tagged line may set its own size, but not to one that would check next to nothing.
constexpr size_t least_digest = 16;

// The lines of one hash that wait to be checked.
struct Group {
  HashType hash;
  std::vector<std::string> names;
  std::vector<size_t> lines;  // where each is among all that wait
};

struct Pending {
  std::string hex;
  bool is_hash_inferred;  // neither the line nor an option names it
  bool matches;
  std::error_code error;
};

class ListChecker {
 public:
  ListChecker(const std::string& path, const std::optional<HashType>& chosen,
              const HashParameters& parameters, const CheckOptions& options)
      : list_(path),
        parameters_(parameters),
        options_(options),
        is_chosen_(chosen),
        usual_(chosen ? chosen : hash_of_list(path)) {}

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
    std::optional<ListEntry> entry = parser_.parse(line);
    if (entry && !entry->tag.empty() && !find_tag(entry->tag) &&
        entry->hex.size() >= 2 * least_digest) {
      return leave_unchecked(entry->tag, number);
    }
    const std::optional<HashType> hash = entry ? hash_of(*entry) : std::nullopt;
    if (!hash) {
      if (++malformed_ > most_lines_named) return;
      return complain(text("{}: {}: improperly formatted checksum line", list_.name(), number));
    }
    auto found = std::ranges::find(groups_, *hash, &Group::hash);
    if (found == groups_.end()) {
      if (!is_available(*hash)) return leave_unchecked(hash->tag(), number);
      found = groups_.insert(found, {*hash, {}, {}});
    }
    found->names.push_back(std::move(entry->name));
    found->lines.push_back(pending_.size());
    pending_.push_back({std::move(entry->hex), !is_chosen_ && entry->tag.empty(), false, {}});
    ++listed_;
  }

  // Such a line may well be right, so passing over it would hide a corrupt file.
  void leave_unchecked(const std::string& tag, size_t number) {
    if (++unchecked_ > most_lines_named) return;
    complain(text("{}: {}: neither gpucrypt nor this OpenSSL has the hash {}", list_.name(), number,
                  in_quotes(tag)));
  }

  // Finding a hash by name takes longer than hashing a small file.
  const std::optional<HashType>& find_tag(const std::string& tag) {
    if (tag != latest_tag_) {
      latest_tag_ = tag;
      latest_tagged_ = hash_named(tag);
    }
    return latest_tagged_;
  }

  // Nothing if the digest's size fits no hash that the line could be of.
  std::optional<HashType> hash_of(const ListEntry& entry) {
    const size_t size = entry.hex.size() / 2;
    const bool tagged = !entry.tag.empty();
    if (entry.hex.size() % 2 != 0 || (tagged && !find_tag(entry.tag))) return {};
    if (!usual_) {
      guessed_ = !tagged;
      usual_ = tagged ? find_tag(entry.tag) : hash_named("blake3");
    }
    HashType hash = tagged ? *find_tag(entry.tag) : *usual_;
    if (hash.name == usual_->name && size == usual_->size && !hash.is_blake2b()) return usual_;
    // A key must not be dropped because a line says so.
    if (!parameters_.is_plain()) return {};
    if (size == hash.size) return hash;
    if (tagged ? size >= least_digest && !hash.is_blake2b() : hash.is_blake2b()) {
      if (!hash.allows_size(size)) return {};
      hash.size = size;
      return hash;
    }
    return tagged || is_chosen_ ? std::nullopt : hash_of_size(size);
  }

  // Each hash takes all its files at once. A verdict waits only for those of the lines before it.
  void check_pending() {
    std::map<size_t, std::pair<const Group*, const std::string*>> hashed;
    size_t next = 0;
    for (const Group& group : groups_) {
      FileHasher(group.hash, parameters_)
          .hash(group.names, [&](size_t i, const FileDigest& digest) {
            Pending& line = pending_[group.lines[i]];
            line.matches = to_hex(digest.bytes) == line.hex ||
                           matches_as_blake3(group.hash, group.names[i], line);
            line.error = digest.error;
            hashed[group.lines[i]] = {&group, &group.names[i]};
            for (; !hashed.empty() && hashed.begin()->first == next; hashed.erase(next++)) {
              const auto [owner, name] = hashed.begin()->second;
              judge(owner->hash, *name, pending_[next]);
            }
          });
    }
    groups_.clear();
    pending_.clear();
    pending_bytes_ = 0;
  }

  // BLAKE3 is what `gpucrypt sum FILE > FILE.sha256` writes, whatever the list is called.
  bool matches_as_blake3(const HashType& tried, const std::string& name, const Pending& line) {
    if (!line.is_hash_inferred || tried.is_blake3()) return false;
    static const HashType blake3 = *hash_named("blake3");
    if (line.hex.size() != 2 * blake3.size) return false;
    std::error_code ignored;
    if (name == "-" || !std::filesystem::is_regular_file(name, ignored)) return false;
    bool matches = false;
    FileHasher(blake3, parameters_).hash({name}, [&](size_t /*index*/, const FileDigest& digest) {
      matches = to_hex(digest.bytes) == line.hex;
    });
    misnamed_ = misnamed_ || matches;
    return matches;
  }

  void judge(const HashType& hash, const std::string& name, const Pending& line) {
    if (options_.ignore_missing && line.error == std::errc::no_such_file_or_directory) return;
    const std::string shown = verdict_name(hash, name);
    std::string verdict = "FAILED";
    if (line.error) {
      ++unreadable_;
      const std::string cause = line.error.message();
      if (!hash.is_blake3()) complain(shown + ": " + cause);
      verdict += hash.is_blake3() ? text(" ({} (os error {}))", cause, line.error.value())
                                  : " open or read";
    } else if (!line.matches) {
      ++mismatched_;
      blake3_mismatched_ = blake3_mismatched_ || hash.is_blake3();
    } else {
      ++matched_;
      blake3_matched_ = blake3_matched_ || hash.is_blake3();
      verdict = "OK";
      if (options_.quiet) return;
    }
    if (!options_.status_only) print("{}: {}\n", shown, verdict);
  }

  bool conclude() const {
    if (listed_ + unchecked_ == 0) {
      warn(list_.name() + ": no properly formatted checksum lines found");
    } else {
      count(malformed_, "line is", "lines are", "improperly formatted");
      count(unchecked_, "listed file", "listed files", "could not be checked");
      count(unreadable_, "listed file", "listed files", "could not be read");
      count(mismatched_, "computed checksum", "computed checksums", "did NOT match");
      if (options_.ignore_missing && matched_ == 0) {
        complain(list_.name() + ": no file was verified");
      }
    }
    if (misnamed_)
      complain(list_.name() + ": its digests are BLAKE3's, which its name does not suggest");
    if (guessed_ && (listed_ == 0 || (blake3_mismatched_ && !blake3_matched_))) {
      complain("the list was read as BLAKE3: one from sha256sum, say, needs -a sha256");
    }
    if (matched_ == 0 || unchecked_ > 0 || unreadable_ > 0 || mismatched_ > 0) return false;
    return malformed_ == 0 || !(options_.strict || usual_->is_blake3());
  }

  void count(size_t number, const char* one, const char* many, const char* what) const {
    if (number == 0) return;
    complain(text("WARNING: {} {} {}", number, number == 1 ? one : many, what));
  }

  void complain(const std::string& text) const {
    if (!options_.status_only) warn(text);
  }

  InputFile list_;
  const HashParameters& parameters_;
  CheckOptions options_;
  ListParser parser_;
  bool is_chosen_;
  std::optional<HashType> usual_;  // of the lines that have no tag
  std::string latest_tag_;
  std::optional<HashType> latest_tagged_;
  bool guessed_ = false;  // that the usual hash is BLAKE3
  bool misnamed_ = false;
  bool blake3_matched_ = false;
  bool blake3_mismatched_ = false;
  std::vector<Group> groups_;
  std::vector<Pending> pending_;
  size_t pending_bytes_ = 0;
  size_t listed_ = 0;
  size_t malformed_ = 0;
  size_t unchecked_ = 0;
  size_t matched_ = 0;
  size_t mismatched_ = 0;
  size_t unreadable_ = 0;
};

}  // namespace

bool check_list(const std::string& path, const std::optional<HashType>& chosen,
                const HashParameters& parameters, const CheckOptions& options) {
  try {
    return ListChecker(path, chosen, parameters, options).run();
  } catch (const std::system_error& error) {
    warn(error.what());
    return false;
  }
}

}  // namespace gpucrypt::cli
