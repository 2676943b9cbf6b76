#include "src/cli/bench/suites.h"

#include "src/cli/bench/files.h"
#include "src/cli/bench/signatures.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

using List = Selection::List;

struct Suite {
  const char* name;
  std::vector<Selection> parts;
};

const std::vector<Suite>& suites() {
  static const List slow_ciphers = {"camellia-128-ctr", "camellia-256-ctr", "aria-128-ctr",
                                    "aria-256-ctr",     "sm4-ctr",          "seed-ecb",
                                    "bf-ecb",           "cast5-ecb",        "idea-ecb",
                                    "des-ecb",          "des-ede3-cbc"};
  static const List aeads = {"aes-256-gcm", "chacha20-poly1305"};
  static const List hashes = {"sha1", "sha256", "sm3", "sha512", "sha3-256"};
  static const List call_sizes = {"4K", "64K", "1M", "16M", "256M"};
  static const List host = {"ordinary", "pinned"};
  static const List gpu = {"gpu"};
  static const List provider = {"provider"};
  static const List evp = {"provider", "engine"};
  static const List every_route = {"auto", "gpu", "cpu"};

  // clang-format off
  static const std::vector<Suite> table = {
    {"gpu-memory", {
      {.algorithms = {"aes-128-ctr", "aes-256-ctr", "aes-256-ecb", "aes-256-cbc", "aes-256-xts",
                      "aes-128-gcm", "aes-256-gcm", "chacha20", "chacha20-poly1305", "blake3",
                      "sm4-xts"},
       .sizes = {"1G"}, .places = gpu, .routes = gpu},
      {.algorithms = slow_ciphers, .sizes = {"1G"}, .places = gpu, .routes = gpu}}},
    {"batches", {
      {.algorithms = hashes, .shapes = {"rows", "batch"}, .sizes = {"1G"}, .item_sizes = {"4K"},
       .places = gpu, .routes = gpu},
      {.algorithms = aeads, .directions = {"encrypt", "decrypt"}, .shapes = {"batch"},
       .sizes = {"1G"}, .item_sizes = {"64K"}, .places = gpu, .routes = gpu},
      {.algorithms = {"aes-256-cbc"}, .shapes = {"batch"}, .sizes = {"1G"}, .item_sizes = {"4K"},
       .places = gpu, .routes = gpu}}},
    {"pages", {
      {.algorithms = aeads, .directions = {"encrypt", "decrypt"}, .shapes = {"pages"},
       .sizes = {"1G"}, .item_sizes = {"256", "4K", "64K"}, .places = gpu, .routes = gpu},
      {.algorithms = {"blake3", "sha256"}, .shapes = {"pages"}, .sizes = {"1G"},
       .item_sizes = {"4K"}, .places = gpu, .routes = gpu},
      {.algorithms = aeads, .shapes = {"one-key"}, .sizes = {"1G"}, .item_sizes = {"4K", "64K"},
       .places = gpu, .routes = gpu},
      {.algorithms = aeads, .directions = {"encrypt"}, .shapes = {"indexed"}, .sizes = {"1G"},
       .item_sizes = {"64K"}, .places = {"gpu-to-pinned"}, .routes = gpu},
      {.algorithms = aeads, .directions = {"decrypt"}, .shapes = {"indexed"}, .sizes = {"1G"},
       .item_sizes = {"64K"}, .places = {"pinned-to-gpu"}, .routes = gpu},
      {.algorithms = aeads, .shapes = {"indexed"}, .sizes = {"4M"}, .item_sizes = {"4K", "64K"},
       .places = gpu, .routes = gpu}}},
    {"host", {
      {.algorithms = {"aes-256-ctr"}, .sizes = {"1M", "16M", "256M", "1G"}, .places = host,
       .front_ends = provider, .routes = gpu},
      {.algorithms = {"aes-256-ctr"}, .sizes = {"16M", "1G"}, .front_ends = provider, .routes = gpu,
       .staging_threads = {"16"}},
      {.algorithms = {"aes-256-gcm", "chacha20-poly1305", "blake3"}, .sizes = {"256M"},
       .places = host, .routes = gpu},
      {.algorithms = slow_ciphers, .sizes = {"1G"}, .routes = gpu},
      {.algorithms = {"aes-256-gcm"}, .directions = {"encrypt"}, .sizes = {"1G"},
       .places = {"gpu-to-pinned"}, .routes = gpu},
      {.algorithms = {"aes-256-gcm"}, .directions = {"decrypt"}, .sizes = {"1G"},
       .places = {"pinned-to-gpu"}, .routes = gpu}}},
    {"transfers", {
      {.algorithms = {"aes-256-ctr"}, .sizes = {"64K", "1M", "256M"}, .places = host, .routes = gpu,
       .transfers = {"zero-copy", "pinned", "pageable"}}}},
    {"misaligned", {
      {.algorithms = {"aes-256-ctr", "aes-256-cbc", "aes-256-xts", "aes-256-gcm", "chacha20",
                      "chacha20-poly1305", "blake3"},
       .sizes = {"1G"}, .places = gpu, .routes = gpu, .offsets = {"0", "3"}},
      {.algorithms = aeads, .shapes = {"pages"}, .sizes = {"1G"}, .places = gpu, .routes = gpu,
       .offsets = {"0", "3"}},
      {.algorithms = {"aes-256-ctr", "aes-256-gcm"}, .sizes = {"256M"}, .places = {"pinned"},
       .routes = gpu, .offsets = {"0", "3"}, .calls = {"blocking", "async"}}}},
    {"small", {
      {.algorithms = {"aes-256-ctr", "sm4-ctr", "chacha20"}, .shapes = {"run"}, .sizes = {"256M"},
       .item_sizes = {"4K"}, .front_ends = {"engine"}, .routes = gpu},
      {.algorithms = {"sm4-ecb", "des-ede3-cbc"}, .shapes = {"run"}, .sizes = {"1M"},
       .item_sizes = {"4K"}, .front_ends = provider, .routes = {"gpu", "auto"}},
      {.algorithms = {"aes-256-ctr", "aes-256-gcm", "sha256"}, .shapes = {"run"}, .sizes = {"64K"},
       .item_sizes = {"16", "1K"}, .front_ends = evp, .routes = {"auto"}},
      {.algorithms = {"aes-256-ctr", "aes-256-gcm", "sha256"}, .shapes = {"run"}, .sizes = {"64K"},
       .item_sizes = {"256"}, .front_ends = evp, .routes = {"auto"}, .callers = {"all"}}}},
    {"router", {
      {.algorithms = {"aes-256-ctr"}, .sizes = call_sizes, .places = host, .front_ends = provider,
       .routes = every_route},
      {.algorithms = {"aes-256-gcm"}, .sizes = call_sizes, .front_ends = provider, .routes = every_route},
      {.algorithms = {"sm4-ctr", "blake3"}, .sizes = {"4K", "64K", "1M", "16M"},
       .routes = every_route},
      {.algorithms = {"aes-256-ctr"}, .sizes = {"1G"}, .front_ends = provider, .routes = {"auto"}}}},
    {"fresh-pages", {
      {.algorithms = {"aes-128-gcm", "aes-256-ctr"}, .sizes = {"512K", "1M", "4M"},
       .routes = {"auto"}, .fresh_calls = {"3"}}}},
    {"fixed-data", {
      {.algorithms = {"aes-256-ecb", "camellia-128-ecb", "aria-128-ecb", "sm4-ecb", "seed-ecb",
                      "bf-ecb", "cast5-ecb", "idea-ecb", "des-ecb"},
       .sizes = {"256M"}, .places = gpu, .routes = gpu, .data = {"random", "fixed"}},
      {.algorithms = {"aes-256-gcm"}, .directions = {"decrypt"}, .sizes = {"256M"}, .places = gpu,
       .routes = gpu, .data = {"random", "fixed"}}}},
    {"scale", {
      {.algorithms = {"aes-256-ctr"}, .sizes = {"1G", "10G"}, .places = {"gpu", "ordinary"},
       .routes = gpu}}},
  };
  // clang-format on
  return table;
}

}  // namespace

std::vector<Case> choose_cases(const std::vector<std::string>& names, const Selection& given,
                               bool has_device) {
  if (names.empty()) {
    return expand("",
                  {.algorithms = {"aes-256-ctr", "aes-256-gcm", "camellia-256-ctr", "blake3"},
                   .sizes = {"4K", "1M", "64M"},
                   .places = has_device ? List{"ordinary", "pinned", "gpu"} : List{"ordinary"}},
                  given);
  }
  std::vector<Case> cases;
  for (const std::string& typed : names) {
    const std::string name = lower_case(trimmed(typed));
    bool known = name == files_suite || name == signatures_suite;
    for (const Suite& suite : suites()) {
      if (name != suite.name && name != "all") continue;
      known = true;
      for (const Selection& part : suite.parts) {
        for (const Case& each : expand(suite.name, part, given)) cases.push_back(each);
      }
    }
    if (!known) fail("'{}' is not a suite: choose among {}", typed, suite_names());
  }
  return cases;
}

std::string suite_names() {
  std::string names;
  for (const Suite& suite : suites()) names += suite.name + std::string(", ");
  return text("{}all, {}, {}", names, files_suite, signatures_suite);
}

}  // namespace gpucrypt::cli
