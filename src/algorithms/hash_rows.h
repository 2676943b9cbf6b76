#include "kernels/hashes/catalog.h"
#include "src/algorithms/hash_scheme.h"

namespace gpucrypt {
namespace {

struct Row {
  const char* name;
  const char* aliases;
  HashScheme scheme;
  Rates rates;
};

constexpr Row rows[] = {
    {"sha1", "SHA-1:SSL3-SHA1:1.3.14.3.2.26", {kernels::sha1}, {1.3, 1200}},
    {"sha224", "SHA2-224:SHA-224:2.16.840.1.101.3.4.2.4", {kernels::sha224}, {1.1, 700}},
    {"sha256", "SHA2-256:SHA-256:2.16.840.1.101.3.4.2.1", {kernels::sha256}, {1.1, 700}},
    {"sha384", "SHA2-384:SHA-384:2.16.840.1.101.3.4.2.2", {kernels::sha384}, {0.6, 450}},
    {"sha512", "SHA2-512:SHA-512:2.16.840.1.101.3.4.2.3", {kernels::sha512}, {0.6, 450}},
    {"sha3-256", "2.16.840.1.101.3.4.2.8", {kernels::sha3_256}, {0.33, 400}},
    {"sha3-384", "2.16.840.1.101.3.4.2.9", {kernels::sha3_384}, {0.25, 300}},
    {"sha3-512", "2.16.840.1.101.3.4.2.10", {kernels::sha3_512}, {0.17, 210}},
    {"sm3", "1.2.156.10197.1.401", {kernels::sm3}, {0.24, 600}},
    {"blake3", "", {kernels::blake3, true, true}, {2.5, 1600}},
};

}  // namespace

void add_hashes(std::vector<Algorithm>& table) {
  for (const Row& row : rows) {
    table.push_back({.name = row.name,
                     .aliases = row.aliases,
                     .mode = Mode::hash,
                     .block_size = row.scheme.function.block_size,
                     .digest_size = row.scheme.function.digest_size,
                     .rates = row.rates,
                     .needs_openssl = !row.scheme.is_tree,
                     .hash = &row.scheme});
  }
}

}  // namespace gpucrypt
