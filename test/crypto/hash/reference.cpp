#include "test/crypto/hash/reference.h"

#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace gpucrypt::test {
namespace {

// One compression that has yet to be done. It shares nothing with the kernels.
struct Node {
  uint32_t chain[8];
  uint32_t block[16];
  uint64_t counter;
  uint32_t size;
  uint32_t flags;
};

enum Flag { chunk_start = 1, chunk_end = 2, parent = 4, root = 8 };

Node fresh_node() {
  static const Node fresh = [] {
    Node node{};
    uint32_t* word = node.chain;
    for (const int prime : {2, 3, 5, 7, 11, 13, 17, 19}) {
      *word++ = static_cast<uint32_t>(std::ldexp(std::fmod(std::sqrt(prime), 1), 32));
    }
    return node;
  }();
  return fresh;
}

void compress(const Node& node, void* out, size_t size) {
  constexpr int lines[8][4] = {{0, 4, 8, 12},  {1, 5, 9, 13},  {2, 6, 10, 14}, {3, 7, 11, 15},
                               {0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7, 8, 13},  {3, 4, 9, 14}};
  constexpr int order[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  constexpr int turns[2][2] = {{16, 12}, {8, 7}};
  uint32_t v[16];
  uint32_t m[8][16];
  std::memcpy(v, node.chain, 32);
  std::memcpy(v + 8, fresh_node().chain, 16);
  std::memcpy(v + 12, &node.counter, 8);
  v[14] = node.size;
  v[15] = node.flags;
  std::memcpy(m[0], node.block, 64);
  for (int round = 0; round < 7; ++round) {
    for (int i = 0; i < 16; ++i) {
      const auto& [a, b, c, d] = lines[i / 2];
      const auto& [first, second] = turns[i % 2];
      v[d] ^= v[a] += v[b] + m[round][i];
      v[d] = v[d] >> first | v[d] << (32 - first);
      v[b] ^= v[c] += v[d];
      v[b] = v[b] >> second | v[b] << (32 - second);
      m[round + 1][i] = m[round][order[i]];
    }
  }
  for (int i = 0; i < 8; ++i) {
    v[i] ^= v[i + 8];
    v[i + 8] ^= node.chain[i];
  }
  std::memcpy(out, v, size);
}

Node top_of(const uint8_t* in, size_t size, uint64_t chunk) {
  Node node = fresh_node();
  node.size = 64;
  if (size > kib) {
    const size_t left = std::bit_floor(size - 1);
    compress(top_of(in, left, chunk), node.block, 32);
    compress(top_of(in + left, size - left, chunk + left / kib), node.block + 8, 32);
    node.flags = parent;
    return node;
  }
  node.counter = chunk;
  for (node.flags = chunk_start; size > 64; in += 64, size -= 64, node.flags = 0) {
    std::memcpy(node.block, in, 64);
    compress(node, node.chain, 32);
  }
  std::memset(node.block, 0, 64);
  if (size != 0) std::memcpy(node.block, in, size);
  node.size = size;
  node.flags |= chunk_end;
  return node;
}

}  // namespace

size_t digest_size(const std::string& hash) {
  return gpucrypt_algorithm_named(hash.c_str())->digest_size;
}

bool is_shake(const std::string& hash) { return hash.starts_with("shake"); }

Data expected_digest(const std::string& hash, const Data& message, size_t size) {
  Data digest(size != 0 ? size : digest_size(hash));
  if (is_shake(hash)) {
    EVP_MD_CTX* context = EVP_MD_CTX_new();
    EXPECT_TRUE(EVP_DigestInit(context, digest_of(FrontEnd::openssl, hash)) == 1 &&
                EVP_DigestUpdate(context, message.data(), message.size()) == 1 &&
                EVP_DigestFinalXOF(context, digest.data(), digest.size()) == 1);
    EVP_MD_CTX_free(context);
    return digest;
  }
  if (hash != "blake3") {
    EXPECT_EQ(EVP_Digest(message.data(), message.size(), digest.data(), nullptr,
                         digest_of(FrontEnd::openssl, hash), nullptr),
              1);
    return digest;
  }
  Node top = top_of(message.data(), message.size(), 0);
  top.flags |= root;
  for (size_t at = 0; at < digest.size(); at += 64) {
    top.counter = at / 64;
    compress(top, &digest[at], std::min<size_t>(64, digest.size() - at));
  }
  return digest;
}

Data expected_hmac(const std::string& hash, const Data& key, const Data& message) {
  if (hash != "blake3") {
    Data mac(digest_size(hash));
    const uint8_t none = 0;
    EXPECT_NE(EVP_Q_mac(library_of(FrontEnd::openssl), "HMAC", nullptr, hash.c_str(), nullptr,
                        key.empty() ? &none : key.data(), key.size(), message.data(),
                        message.size(), mac.data(), mac.size(), nullptr),
              nullptr);
    return mac;
  }
  const auto keyed = [&](uint8_t pad, const Data& rest) {
    Data all = key.size() > 64 ? expected_digest(hash, key) : key;
    all.resize(64);
    for (uint8_t& byte : all) byte ^= pad;
    all += rest;
    return expected_digest(hash, all);
  };
  return keyed(0x5c, keyed(0x36, message));
}

Data digest_in(const std::string& hash, const Data& message, gpucrypt_place from, gpucrypt_place to,
               size_t offset) {
  const Placed in(from, message, offset);
  const Placed out(to, Data(digest_size(hash)), offset);
  EXPECT_OK(gpucrypt_digest(hash.c_str(), in.data(), in.size(), out.data(), out.size(), nullptr));
  return out.read();
}

}  // namespace gpucrypt::test
