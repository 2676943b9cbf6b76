// The table's rows for hashes.
#pragma once

#include "kernels/hashes/catalog.h"
#include "src/algorithms/rates.h"

namespace gpucrypt {

// See src/crypto/hash/tree_hash.h.
struct TreeHash;
extern const TreeHash blake3_tree;

struct HashRow {
  const char* name;
  const char* aliases;  // OpenSSL's other names and OID, separated by colons
  const kernels::HashFunction& function;
  Rates rates;

  // Its output has any length. Unless it has a tree, it is a sponge, as SHAKE is.
  bool is_extendable = false;

  // Set if one message is parallel work. The tree is then the CPU path too, in place of OpenSSL.
  const TreeHash* tree = nullptr;

  // No standard defines an HMAC over SHAKE, and OpenSSL refuses one.
  bool has_hmac() const { return !is_extendable || tree != nullptr; }
};

// clang-format off
inline constexpr HashRow hash_rows[] = {
    {"sha1", "SHA-1:SSL3-SHA1:1.3.14.3.2.26", kernels::sha1, {1.3, 1200}},
    {"sha224", "SHA2-224:SHA-224:2.16.840.1.101.3.4.2.4", kernels::sha224, {1.1, 700}},
    {"sha256", "SHA2-256:SHA-256:2.16.840.1.101.3.4.2.1", kernels::sha256, {1.1, 700}},
    {"sha384", "SHA2-384:SHA-384:2.16.840.1.101.3.4.2.2", kernels::sha384, {0.6, 450}},
    {"sha512", "SHA2-512:SHA-512:2.16.840.1.101.3.4.2.3", kernels::sha512, {0.6, 450}},
    {"sha512-224", "SHA2-512/224:SHA-512/224:2.16.840.1.101.3.4.2.5",
     kernels::sha512_224, {0.6, 450}},
    {"sha512-256", "SHA2-512/256:SHA-512/256:2.16.840.1.101.3.4.2.6",
     kernels::sha512_256, {0.6, 450}},
    {"sha3-224", "2.16.840.1.101.3.4.2.7", kernels::sha3_224, {0.35, 420}},
    {"sha3-256", "2.16.840.1.101.3.4.2.8", kernels::sha3_256, {0.33, 400}},
    {"sha3-384", "2.16.840.1.101.3.4.2.9", kernels::sha3_384, {0.25, 300}},
    {"sha3-512", "2.16.840.1.101.3.4.2.10", kernels::sha3_512, {0.17, 210}},
    {"shake128", "SHAKE-128:2.16.840.1.101.3.4.2.11", kernels::shake128, {0.4, 490}, true},
    {"shake256", "SHAKE-256:2.16.840.1.101.3.4.2.12", kernels::shake256, {0.33, 400}, true},
    {"sm3", "1.2.156.10197.1.401", kernels::sm3, {0.24, 600}},
    {"blake3", "", kernels::blake3, {2.5, 1600}, true, &blake3_tree},
};
// clang-format on

}  // namespace gpucrypt
