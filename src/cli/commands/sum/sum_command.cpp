#include <utility>

#include "src/cli/commands/commands.h"
#include "src/cli/commands/sum/checksum_list.h"
#include "src/cli/commands/sum/file_hasher.h"
#include "src/cli/commands/sum/list_checker.h"
#include "src/cli/secrets/path_checks.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/hex.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_output = 64 << 20;
constexpr size_t key_size = 32;
constexpr unsigned most_threads = 256;

struct SumOptions {
  std::vector<std::string> files;
  std::optional<std::string> algorithm;
  std::optional<std::string> length;
  std::optional<std::string> seek;
  bool keyed = false;
  std::optional<std::string> key_context;
  unsigned threads = 0;
  bool raw = false;
  bool recursive = false;
  LineStyle style;
  bool check = false;
  CheckOptions checking;
  bool ignored = false;
};

void declare(Arguments& arguments, SumOptions& options) {
  arguments.repeated("FILE", options.files,
                     "Files, or with --check lists (default: standard input)");
  arguments.option("-a,--algorithm", options.algorithm,
                   "blake3 (the default), sha256 or another hash");
  arguments.option("-l,--length", options.length,
                   "The bytes of a digest, for BLAKE3 (32) and the like");
  arguments.option("--seek", options.seek, "Begin this many bytes into BLAKE3's output");
  arguments.flag("--keyed", options.keyed, "Keyed BLAKE3, with the 32 raw bytes on standard input");
  arguments.option("--derive-key", options.key_context,
                   "Derive a key from each file with BLAKE3, for this context");
  arguments.option("--num-threads", options.threads, "The most threads (0: one a core)");
  arguments.flag("--recursive", options.recursive,
                 "Hash the files in each folder and its subfolders");
  arguments.flag("--raw", options.raw, "Write one digest as bytes");
  arguments.flag("--tag", options.style.tagged, "Write lines such as SHA256 (name) = digest");
  arguments.flag("-b,--binary", options.style.binary, "Put * before each name");
  arguments.flag("-z,--zero", options.style.zero, "End lines with NUL, and escape nothing");
  arguments.flag("--no-names", options.style.nameless, "Write only the digests");
  arguments.flag("-c,--check", options.check, "Check the files that the lists name");
  arguments.flag("--quiet", options.checking.quiet, "Print no OK, and no progress");
  arguments.flag("--status", options.checking.status_only,
                 "When checking, give only an exit status");
  arguments.flag("--strict", options.checking.strict,
                 "Fail on a malformed line, whatever the hash");
  arguments.flag("--ignore-missing", options.checking.ignore_missing, "Pass over absent files");
  arguments.flag("-t,--text,-w,--warn,--untagged,--no-mmap", options.ignored,
                 "Ignored: these are the defaults");
}

HashType chosen_hash(const SumOptions& options) {
  const std::string name = options.algorithm.value_or("blake3");
  std::optional<HashType> hash = hash_named(name);
  if (!hash) fail("{} is not a hash", algorithm_named(name).name);
  if (options.length) {
    const size_t size = parse_size(*options.length);
    if (size > longest_output) fail("--length is from 0 to {}", rounded_size(longest_output));
    if (!hash->allows_size(size)) {
      fail("{} has no digest of {} bytes: only BLAKE3 and the like take --length", hash->name,
           size);
    }
    hash->size = size;
  }
  if (!is_available(*hash)) fail("neither gpucrypt nor this OpenSSL has {}", hash->tag());
  return *hash;
}

HashParameters parameters_for(const SumOptions& options, const HashType& hash,
                              const std::vector<std::string>& files) {
  if ((options.keyed || options.key_context || options.seek) && !hash.is_blake3()) {
    fail("--keyed, --derive-key and --seek are for BLAKE3");
  }
  if (options.keyed && options.key_context) fail("--keyed and --derive-key exclude each other");
  HashParameters parameters{{},
                            options.key_context,
                            options.seek ? parse_size(*options.seek) : 0,
                            std::min(options.threads, most_threads)};
  if (parameters.seek > longest_output - hash.size) {
    fail("--seek and --length are at most {} together", rounded_size(longest_output));
  }
  if (!options.keyed) return parameters;
  for (const std::string& file : files) refuse_shared_stream(file, {"-"});
  InputFile input("-");
  const std::string_view key = input.peek(key_size + 1);
  if (key.size() != key_size) {
    fail("--keyed takes exactly {} raw bytes on standard input, not {}", key_size,
         key.size() > key_size ? "more" : std::to_string(key.size()));
  }
  parameters.key.emplace(key.begin(), key.end());
  return parameters;
}

bool print_sums(const std::vector<std::string>& files, const HashType& hash,
                const HashParameters& parameters, const SumOptions& options,
                const RootFolder* root = nullptr) {
  bool all_read = true;
  FileHasher(hash, parameters, root).hash(files, [&](size_t i, const FileDigest& digest) {
    const std::string name = root != nullptr ? root->full_path(files[i]) : files[i];
    if (digest.error) {
      warn(verdict_name(hash, name) + ": " + digest.error.message());
      all_read = false;
    } else if (options.raw) {
      if (hash.size != 0) std::fwrite(digest.bytes.data(), 1, hash.size, stdout);
    } else {
      print("{}", checksum_line(hash, to_hex(digest.bytes), name, options.style));
    }
  });
  return all_read;
}

bool print_sums_under(const std::string& path, const HashType& hash,
                      const HashParameters& parameters, const SumOptions& options) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISDIR(status.st_mode))
    return print_sums({path}, hash, parameters, options);
  const RootFolder root(path);
  const FolderTree tree(root);
  // The list that is being written may be among them, and could never match.
  struct stat list {};
  const bool to_a_file = fstat(STDOUT_FILENO, &list) == 0 && S_ISREG(list.st_mode);
  std::vector<std::string> files;
  for (const auto& [file, size] : tree.files) {
    if (!to_a_file || std::cmp_not_equal(size, list.st_size) ||
        stat(root.full_path(file).c_str(), &status) != 0 || status.st_dev != list.st_dev ||
        status.st_ino != list.st_ino) {
      files.push_back(file);
    }
  }
  return print_sums(files, hash, parameters, options, &root) && tree.failures == 0;
}

void refuse_conflicts(const SumOptions& options) {
  const CheckOptions& checking = options.checking;
  const LineStyle& style = options.style;
  if (!options.check && (checking.status_only || checking.strict || checking.ignore_missing)) {
    fail("--status, --strict and --ignore-missing go with --check");
  }
  if (options.check &&
      (style.tagged || style.binary || style.zero || style.nameless || options.raw)) {
    fail("--tag, --binary, --zero, --no-names and --raw do not go with --check");
  }
  if (options.recursive && (options.check || options.raw || options.files.empty())) {
    fail("--recursive takes folders, and goes with neither --check nor --raw");
  }
  if (options.raw && options.files.size() > 1) fail("--raw takes only one file");
}

int run(const SumOptions& options) {
  refuse_conflicts(options);
  if (options.checking.quiet || options.checking.status_only) apply_setting("QUIET", "1");
  const auto files = options.files.empty() ? std::vector<std::string>{"-"} : options.files;
  const HashType hash = chosen_hash(options);
  const HashParameters parameters = parameters_for(options, hash, files);
  if (parameters.threads != 0) apply_setting("THREADS", std::to_string(parameters.threads));
  int status = 0;
  if (options.recursive) {
    for (const std::string& path : files)
      status |= print_sums_under(path, hash, parameters, options) ? 0 : 1;
    return status;
  }
  if (!options.check) return print_sums(files, hash, parameters, options) ? 0 : 1;

  const bool chosen = options.algorithm || options.length || !parameters.is_plain();
  for (const std::string& list : files) {
    if (!check_list(list, chosen ? std::optional(hash) : std::nullopt, parameters,
                    options.checking))
      status = 1;
  }
  return status;
}

}  // namespace

Command sum_command() {
  return make_command("sum", "Print or check checksums as b3sum and sha256sum do", declare, run);
}

}  // namespace gpucrypt::cli
