// The table's rows for ciphers without authentication.
#pragma once

#include <initializer_list>

#include "kernels/ciphers/catalog.h"
#include "src/algorithms/cipher_mode.h"
#include "src/algorithms/rates.h"

namespace gpucrypt {

// A cipher with one key size. Each of its modes becomes a row, named as in "aes-128-ctr".
struct CipherFamily {
  struct Row {
    const CipherMode& mode;
    const char* aliases = "";  // OpenSSL's other names and OID, separated by colons
  };

  const char* name;
  const kernels::BlockCipher* cipher;  // null for a stream cipher, whose one row has this name
  size_t key_size;
  Rates rates;
  std::initializer_list<Row> rows;
  size_t longest_key = 0;  // 0 unless keys may have any size up to this
};

// clang-format off
inline constexpr CipherFamily cipher_families[] = {
    {"aes-128", &kernels::aes, 16, {7, 850},
     {{modes::ecb}, {modes::cbc, "aes128"}, {modes::cfb}, {modes::ofb}, {modes::ctr},
      {modes::xts}}},
    {"aes-192", &kernels::aes, 24, {6, 700},
     {{modes::ecb}, {modes::cbc, "aes192"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"aes-256", &kernels::aes, 32, {5.2, 600},
     {{modes::ecb}, {modes::cbc, "aes256"}, {modes::cfb}, {modes::ofb}, {modes::ctr},
      {modes::xts}}},
    {"camellia-128", &kernels::camellia, 16, {0.12, 770},
     {{modes::ecb}, {modes::cbc, "camellia128"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"camellia-192", &kernels::camellia, 24, {0.09, 600},
     {{modes::ecb}, {modes::cbc, "camellia192"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"camellia-256", &kernels::camellia, 32, {0.09, 600},
     {{modes::ecb}, {modes::cbc, "camellia256"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"aria-128", &kernels::aria, 16, {0.11, 600},
     {{modes::ecb}, {modes::cbc, "aria128"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"aria-192", &kernels::aria, 24, {0.095, 520},
     {{modes::ecb}, {modes::cbc, "aria192"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"aria-256", &kernels::aria, 32, {0.085, 470},
     {{modes::ecb}, {modes::cbc, "aria256"}, {modes::cfb}, {modes::ofb}, {modes::ctr}}},
    {"sm4", &kernels::sm4, 16, {0.08, 800},
     {{modes::ecb}, {modes::cbc, "sm4"}, {modes::cfb, "sm4-cfb128"}, {modes::ofb, "sm4-ofb128"},
      {modes::ctr}, {modes::xts_gb, "1.2.156.10197.1.104.10"}, {modes::xts_ieee}}},
    {"seed", &kernels::seed, 16, {0.07, 640},
     {{modes::ecb, "1.2.410.200004.1.3"}, {modes::cbc, "seed:1.2.410.200004.1.4"},
      {modes::cfb, "seed-cfb128:1.2.410.200004.1.5"},
      {modes::ofb, "seed-ofb128:1.2.410.200004.1.6"}}},
    {"des", &kernels::des, 8, {0.06, 480},
     {{modes::ecb, "1.3.14.3.2.6"}, {modes::cbc, "des:1.3.14.3.2.7"}, {modes::cfb, "1.3.14.3.2.9"},
      {modes::ofb, "1.3.14.3.2.8"}}},
    {"des-ede", &kernels::triple_des, 16, {0.021, 170},
     {{modes::ecb, "des-ede:1.3.14.3.2.17"}, {modes::cbc}, {modes::cfb}, {modes::ofb}}},
    {"des-ede3", &kernels::triple_des, 24, {0.021, 170},
     {{modes::ecb, "des-ede3"}, {modes::cbc, "des3:1.2.840.113549.3.7"}, {modes::cfb},
      {modes::ofb}}},
    {"bf", &kernels::blowfish, 16, {0.16, 900},
     {{modes::ecb}, {modes::cbc, "bf:blowfish:1.3.6.1.4.1.3029.1.2"}, {modes::cfb},
      {modes::ofb}}, 72},
    {"cast5", &kernels::cast5, 16, {0.12, 930},
     {{modes::ecb}, {modes::cbc, "cast-cbc:cast:1.2.840.113533.7.66.10"}, {modes::cfb},
      {modes::ofb}}, 16},
    {"idea", &kernels::idea, 16, {0.08, 770},
     {{modes::ecb}, {modes::cbc, "idea:1.3.6.1.4.1.188.7.1.1.2"}, {modes::cfb, "idea-cfb64"},
      {modes::ofb, "idea-ofb64"}}},
    {"chacha20", nullptr, 32, {4, 1400}, {{modes::chacha20}}},
};
// clang-format on

}  // namespace gpucrypt
