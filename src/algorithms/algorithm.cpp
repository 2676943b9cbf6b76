#include "src/algorithms/algorithm.h"

#include <algorithm>
#include <unordered_map>

#include "src/base/text.h"

namespace gpucrypt {
namespace {

Algorithm cipher_for(const CipherFamily& family, const CipherFamily::Row& row) {
  const CipherMode& mode = row.mode;
  const kernels::BlockCipher* cipher = family.cipher;
  const size_t block = cipher != nullptr ? cipher->block_size : kernels::unit_size;
  return {
      .name =
          cipher != nullptr ? text("{}-{}{}", family.name, mode.name, mode.suffix) : family.name,
      .aliases = row.aliases,
      .kind = GPUCRYPT_KIND_CIPHER,
      .mode_name = mode.name,
      .evp_mode = mode.evp_mode,
      .key_size = mode.has_tweak() ? 2 * family.key_size : family.key_size,
      .longest_key = family.longest_key,
      .iv_size = mode.takes_iv() ? block : 0,
      .block_size = mode.takes_whole_blocks ? block : 1,
      .rates = {std::min(family.rates.cpu, mode.most_cpu_rate), family.rates.gpu},
      .needs_openssl = !mode.has_tweak() && (cipher == nullptr || cipher->crypt_on_host == nullptr),
      .cipher = cipher,
      .mode = mode,
      .cipher_kernels = mode.kernels(cipher)};
}

Algorithm aead_for(const AeadRow& row, const Algorithm& keystream) {
  return {.name = row.name,
          .aliases = row.aliases,
          .kind = GPUCRYPT_KIND_AEAD,
          .mode_name = row.mode.name,
          .evp_mode = row.mode.evp_mode,
          .key_size = keystream.key_size,
          .iv_size = usual_nonce_size,
          .digest_size = full_tag_size,
          .rates = row.rates,
          .cipher = keystream.cipher,
          .aead = &row.mode,
          .aead_kernels = &row.kernels,
          .keystream = &keystream};
}

Algorithm hash_for(const HashRow& row) {
  return {.name = row.name,
          .aliases = row.aliases,
          .kind = GPUCRYPT_KIND_HASH,
          .block_size = row.function.block_size,
          .digest_size = row.function.digest_size,
          .rates = row.rates,
          .needs_openssl = row.tree == nullptr,
          .hash = &row};
}

struct Table {
  Table() {
    // Rows point to each other, so they must never move.
    rows.reserve(algorithm_count);
    for (const CipherFamily& family : cipher_families) {
      for (const CipherFamily::Row& row : family.rows) add_cipher(family, row);
    }
    for (const AeadRow& row : aead_rows) add(aead_for(row, *by_name.at(row.keystream)));
    for (const HashRow& row : hash_rows) add(hash_for(row));
  }

  void add_cipher(const CipherFamily& family, const CipherFamily::Row& row) {
    const auto earlier = [&](const char* mode) {
      return by_name.at(text("{}-{}", family.name, mode));
    };
    Algorithm cipher = cipher_for(family, row);
    if (row.mode.has_tweak()) cipher.ecb = earlier(modes::ecb.name);
    if (*row.mode.suffix != '\0') cipher.variant_of = earlier(row.mode.name);
    add(std::move(cipher));
  }

  void add(Algorithm algorithm) {
    algorithm.index = rows.size();
    const Algorithm& row = rows.emplace_back(std::move(algorithm));
    for (const std::string_view name : row.names()) by_name[lower_case(name)] = &row;
  }

  std::vector<Algorithm> rows;
  std::unordered_map<std::string, const Algorithm*> by_name;
};

const Table& table() {
  static const Table& built = *new Table;
  return built;
}

}  // namespace

unsigned Algorithm::flags() const {
  unsigned all = 0;
  if (kind == GPUCRYPT_KIND_CIPHER) {
    if (cipher_kernels.encrypt == nullptr) all |= GPUCRYPT_SERIAL_ENCRYPTION;
    if (cipher_kernels.decrypt == nullptr) all |= GPUCRYPT_SERIAL_DECRYPTION;
    if (cipher_kernels.encrypt_batch != nullptr) all |= GPUCRYPT_CBC_BATCHES;
    if (mode.has_tweak()) all |= GPUCRYPT_XTS_SECTORS;
  } else if (is_hash()) {
    if (hash->is_extendable) all |= GPUCRYPT_EXTENDABLE_OUTPUT;
    if (hash->tree != nullptr) all |= GPUCRYPT_TREE_HASH;
  }
  return all;
}

std::vector<std::string_view> Algorithm::names() const {
  std::vector<std::string_view> all = split(aliases, ":");
  all.insert(all.begin(), name);
  return all;
}

const std::vector<Algorithm>& algorithms() { return table().rows; }

const Algorithm* find_algorithm(std::string_view name) {
  // Most callers give the name as it is listed, and tidying it costs as much as a small call.
  auto found = table().by_name.find(std::string(name));
  if (found == table().by_name.end()) found = table().by_name.find(lower_case(trimmed(name)));
  return found == table().by_name.end() ? nullptr : found->second;
}

}  // namespace gpucrypt
