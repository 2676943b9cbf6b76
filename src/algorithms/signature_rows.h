// The signature algorithms. They are counted in operations, not bytes, and so have their own table.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace gpucrypt {

// What the SIGNATURES setting turns on, in the order of signature_family_names.
enum class SignatureFamily { rsa, slh_dsa };

inline constexpr std::array signature_family_names = {"rsa", "slh-dsa"};

struct SignatureAlgorithm {
  const char* name;
  SignatureFamily family;

  // What the router starts from: one signature with OpenSSL on a Xeon core, and one signature and a
  // large batch on an H100, as `gpucrypt bench --suite signatures` measures them.
  double cpu_ms;
  double launch_ms;
  double gpu_per_second;
};

inline constexpr SignatureAlgorithm signature_rows[] = {
    {"rsa-2048", SignatureFamily::rsa, 0.36, 1.9, 1230000},
    {"rsa-3072", SignatureFamily::rsa, 0.97, 4.3, 375000},
    {"rsa-4096", SignatureFamily::rsa, 2, 8.5, 174000},
    {"rsa-other", SignatureFamily::rsa, 1, 0, 0},  // the keys that no kernel takes
    {"slh-dsa-sha2-128s", SignatureFamily::slh_dsa, 490, 0.39, 3060},
    {"slh-dsa-sha2-128f", SignatureFamily::slh_dsa, 23, 0.086, 61800},
    {"slh-dsa-sha2-192s", SignatureFamily::slh_dsa, 930, 0.85, 1370},
    {"slh-dsa-sha2-192f", SignatureFamily::slh_dsa, 39, 0.16, 29700},
    {"slh-dsa-sha2-256s", SignatureFamily::slh_dsa, 750, 0.86, 1380},
    {"slh-dsa-sha2-256f", SignatureFamily::slh_dsa, 70, 0.23, 14200},
    {"slh-dsa-shake-128s", SignatureFamily::slh_dsa, 940, 1.4, 779},
    {"slh-dsa-shake-128f", SignatureFamily::slh_dsa, 45, 0.15, 16200},
    {"slh-dsa-shake-192s", SignatureFamily::slh_dsa, 1600, 2.4, 452},
    {"slh-dsa-shake-192f", SignatureFamily::slh_dsa, 71, 0.26, 9990},
    {"slh-dsa-shake-256s", SignatureFamily::slh_dsa, 1500, 2.2, 509},
    {"slh-dsa-shake-256f", SignatureFamily::slh_dsa, 160, 0.4, 4890},
};

// By index_of().
template <class T>
using PerSignatureAlgorithm = std::array<T, std::size(signature_rows)>;

constexpr size_t index_of(const SignatureAlgorithm& algorithm) {
  return &algorithm - signature_rows;
}

// By its name in lower case. Null if there is none.
constexpr const SignatureAlgorithm* find_signature_algorithm(std::string_view name) {
  for (const SignatureAlgorithm& row : signature_rows) {
    if (name == row.name) return &row;
  }
  return nullptr;
}

}  // namespace gpucrypt
