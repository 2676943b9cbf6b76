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

  // What the router starts from: one signature with OpenSSL on one core, and estimates from
  // instruction counts for a small launch and a large batch on an H100.
  double cpu_ms;
  double launch_ms;
  double gpu_per_second;
};

inline constexpr SignatureAlgorithm signature_rows[] = {
    {"rsa-2048", SignatureFamily::rsa, 0.4, 2.2, 1200000},
    {"rsa-3072", SignatureFamily::rsa, 1.1, 5, 350000},
    {"rsa-4096", SignatureFamily::rsa, 2.1, 8, 160000},
    {"rsa-other", SignatureFamily::rsa, 1, 0, 0},  // the keys that no kernel takes
    {"slh-dsa-sha2-128s", SignatureFamily::slh_dsa, 450, 0.36, 3400},
    {"slh-dsa-sha2-128f", SignatureFamily::slh_dsa, 22, 0.1, 60000},
    {"slh-dsa-sha2-192s", SignatureFamily::slh_dsa, 830, 0.8, 1500},
    {"slh-dsa-sha2-192f", SignatureFamily::slh_dsa, 37, 0.15, 35000},
    {"slh-dsa-sha2-256s", SignatureFamily::slh_dsa, 750, 0.8, 1600},
    {"slh-dsa-sha2-256f", SignatureFamily::slh_dsa, 75, 0.2, 18000},
    {"slh-dsa-shake-128s", SignatureFamily::slh_dsa, 960, 1.5, 750},
    {"slh-dsa-shake-128f", SignatureFamily::slh_dsa, 46, 0.2, 15000},
    {"slh-dsa-shake-192s", SignatureFamily::slh_dsa, 1650, 2.5, 440},
    {"slh-dsa-shake-192f", SignatureFamily::slh_dsa, 75, 0.3, 9500},
    {"slh-dsa-shake-256s", SignatureFamily::slh_dsa, 1450, 2.2, 500},
    {"slh-dsa-shake-256f", SignatureFamily::slh_dsa, 150, 0.4, 4800},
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
