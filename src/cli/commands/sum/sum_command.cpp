#include "src/cli/commands/commands.h"
#include "src/cli/commands/sum/checksum_list.h"
#include "src/cli/commands/sum/file_hasher.h"
#include "src/cli/commands/sum/list_checker.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t longest_digest = 16 << 10;

struct SumOptions {
  std::vector<std::string> files;
  std::optional<std::string> algorithm;
  std::optional<std::string> length;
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
  arguments.option("-l,--length", options.length, "The bytes of a BLAKE3 or SHAKE digest");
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
  arguments.flag("-t,--text,-w,--warn", options.ignored, "Ignored: these are the defaults");
}

bool print_sums(const std::vector<std::string>& files, const gpucrypt_algorithm& hash,
                size_t digest_size, const LineStyle& style) {
  bool all_read = true;
  FileHasher(hash, digest_size).hash(files, [&](size_t i, const FileDigest& digest) {
    if (digest.error) {
      warn(verdict_name(hash, files[i]) + ": " + digest.error.message());
      all_read = false;
    } else {
      const std::string line = checksum_line(hash, digest.hex, files[i], style);
      std::fwrite(line.data(), 1, line.size(), stdout);
    }
  });
  return all_read;
}

int run(const SumOptions& options) {
  const gpucrypt_algorithm& hash = algorithm_named(options.algorithm.value_or("blake3"));
  if (hash.kind != GPUCRYPT_KIND_HASH) fail("{} is not a hash", hash.name);
  const size_t digest_size = options.length ? parse_size(*options.length) : hash.digest_size;
  if (options.length && !has_flag(hash, GPUCRYPT_EXTENDABLE_OUTPUT))
    fail("only BLAKE3 and SHAKE take --length");
  if (digest_size == 0 || digest_size > longest_digest) fail("--length is from 1 to 16384");
  const CheckOptions& checking = options.checking;
  if (checking.quiet || checking.status_only) apply_setting("QUIET", "1");
  const auto files = options.files.empty() ? std::vector<std::string>{"-"} : options.files;

  if (!options.check) {
    if (checking.status_only || checking.strict || checking.ignore_missing) {
      fail("--status, --strict and --ignore-missing go with --check");
    }
    return print_sums(files, hash, digest_size, options.style) ? 0 : 1;
  }
  const LineStyle& style = options.style;
  if (style.tagged || style.binary || style.zero || style.nameless) {
    fail("--tag, --binary, --zero and --no-names do not go with --check");
  }
  const bool chosen = options.algorithm || options.length;
  int status = 0;
  for (const std::string& list : files) {
    if (!check_list(list, chosen ? &hash : nullptr, chosen ? digest_size : 0, checking)) status = 1;
  }
  return status;
}

}  // namespace

Command sum_command() {
  return make_command("sum", "Print or check checksums as b3sum and sha256sum do", declare, run);
}

}  // namespace gpucrypt::cli
