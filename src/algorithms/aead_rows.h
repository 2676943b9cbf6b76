// The table's rows for authenticated encryption.
#pragma once

#include "kernels/aead/catalog.h"
#include "src/algorithms/aead_mode.h"
#include "src/algorithms/rates.h"

namespace gpucrypt {

struct AeadRow {
  const char* name;
  const char* aliases;  // OpenSSL's other names and OID, separated by colons
  const AeadMode& mode;
  const kernels::Aead& kernels;
  const char* keystream;  // the cipher without authentication that has the same key and keystream
  Rates rates;
};

// clang-format off
inline constexpr AeadRow aead_rows[] = {
    {"aes-128-gcm", "id-aes128-GCM:2.16.840.1.101.3.4.1.6",
     modes::gcm, kernels::aes_gcm, "aes-128-ctr", {11, 600}},
    {"aes-192-gcm", "id-aes192-GCM:2.16.840.1.101.3.4.1.26",
     modes::gcm, kernels::aes_gcm, "aes-192-ctr", {10.5, 520}},
    {"aes-256-gcm", "id-aes256-GCM:2.16.840.1.101.3.4.1.46",
     modes::gcm, kernels::aes_gcm, "aes-256-ctr", {9.9, 460}},
    {"aria-128-gcm", "1.2.410.200046.1.1.34",
     modes::gcm, kernels::aria_gcm, "aria-128-ctr", {0.14, 450}},
    {"aria-192-gcm", "1.2.410.200046.1.1.35",
     modes::gcm, kernels::aria_gcm, "aria-192-ctr", {0.12, 400}},
    {"aria-256-gcm", "1.2.410.200046.1.1.36",
     modes::gcm, kernels::aria_gcm, "aria-256-ctr", {0.11, 360}},
    {"sm4-gcm", "1.2.156.10197.1.104.8",
     modes::gcm, kernels::sm4_gcm, "sm4-ctr", {0.08, 550}},
    {"chacha20-poly1305", "",
     modes::chacha20_poly1305, kernels::chacha20_poly1305, "chacha20", {2.7, 950}},
};
// clang-format on

}  // namespace gpucrypt
