#include "src/crypto/aead/scheme.h"

#include <openssl/proverr.h>

#include "kernels/aead/catalog.h"
#include "src/crypto/aead/mac_field.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/cpu/refusal.h"

namespace gpucrypt {
namespace {

// Each mode has 32 bits of block counter, and keeps back its first values.
constexpr uint64_t longest_gcm = (uint64_t{1} << 36) - 32;
constexpr uint64_t longest_chacha = (uint64_t{1} << 38) - 64;

constexpr AeadScheme aes = {kernels::aes_gcm, ghash_field, longest_gcm};
constexpr AeadScheme aria = {kernels::aria_gcm, ghash_field, longest_gcm};
constexpr AeadScheme sm4 = {kernels::sm4_gcm, ghash_field, longest_gcm};
constexpr AeadScheme chacha = {kernels::chacha20_poly1305, poly1305_field, longest_chacha};

struct Row {
  const char* name;
  const char* aliases;
  size_t key_size;
  Rates rates;
  const AeadScheme& scheme;
};

constexpr Row rows[] = {
    {"aes-128-gcm", "id-aes128-GCM:2.16.840.1.101.3.4.1.6", 16, {11, 600}, aes},
    {"aes-192-gcm", "id-aes192-GCM:2.16.840.1.101.3.4.1.26", 24, {10.5, 520}, aes},
    {"aes-256-gcm", "id-aes256-GCM:2.16.840.1.101.3.4.1.46", 32, {9.9, 460}, aes},
    {"aria-128-gcm", "1.2.410.200046.1.1.34", 16, {0.14, 450}, aria},
    {"aria-192-gcm", "1.2.410.200046.1.1.35", 24, {0.12, 400}, aria},
    {"aria-256-gcm", "1.2.410.200046.1.1.36", 32, {0.11, 360}, aria},
    {"sm4-gcm", "1.2.156.10197.1.104.8", 16, {0.08, 550}, sm4},
    {"chacha20-poly1305", "", 32, {2.7, 950}, chacha},
};

}  // namespace

void add_aeads(std::vector<Algorithm>& table) {
  for (const Row& row : rows) {
    table.push_back({.name = row.name,
                     .aliases = row.aliases,
                     .mode = &row.scheme == &chacha ? Mode::poly1305 : Mode::gcm,
                     .key_size = row.key_size,
                     .iv_size = usual_nonce_size,
                     .digest_size = full_tag_size,
                     .rates = row.rates,
                     .cipher = row.scheme.kernels.cipher,
                     .aead = &row.scheme});
  }
}

const Algorithm& keystream_of(const Algorithm& aead) {
  const Mode mode = aead.mode == Mode::gcm ? Mode::ctr : Mode::chacha20;
  return *std::find_if(algorithms().begin(), algorithms().end(), [&](const Algorithm& row) {
    return row.mode == mode && row.cipher == aead.cipher && row.key_size == aead.key_size;
  });
}

void check_message_length(const Algorithm& algorithm, uint64_t size, uint64_t more) {
  const uint64_t longest = algorithm.aead->longest_message;
  if (more > longest - size) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_LENGTH,
           "a message of {} has at most {} bytes", algorithm.name, longest);
  }
}

void check_nonce_size(const Algorithm& algorithm, size_t size) {
  const bool is_gcm = algorithm.mode == Mode::gcm;
  if (is_gcm ? size >= 1 && size <= longest_nonce : size == usual_nonce_size) return;
  fail(GPUCRYPT_ERROR_IV, "{} takes a nonce of {} bytes, not {}", algorithm.name,
       is_gcm ? "1 to 128" : "12", size);
}

void check_tag_size(const Algorithm& algorithm, size_t size) {
  const bool is_gcm = algorithm.mode == Mode::gcm;
  if (size == full_tag_size ||
      (is_gcm && (size == 4 || size == 8 || (size >= 12 && size < full_tag_size))))
    return;
  fail(GPUCRYPT_ERROR_LENGTH, "{} takes a tag of {} bytes, not {}", algorithm.name,
       is_gcm ? "4, 8 or 12 to 16" : "16", size);
}

// A part takes two passes, which only a slow cipher hides.
bool keeps_pace_in_parts(const Algorithm& algorithm) { return algorithm.rates.cpu < 1; }

Call call_for_part(const Algorithm& algorithm, uint64_t position, const Input& in,
                   const Output& out, const Order& order) {
  const bool has_many_threads = std::min<size_t>(settings().threads, in.size / mib) >= 4;
  return {.algorithm = algorithm,
          .size = in.size,
          .memory_kinds = MemoryKinds().add(in, position).add(out, position),
          .order = order,
          .suits_cpu_threads = has_many_threads || keeps_pace_in_parts(algorithm)};
}

}  // namespace gpucrypt
