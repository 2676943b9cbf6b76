// The table's rows for ciphers without authentication.
#include "kernels/ciphers/catalog.h"
#include "src/algorithms/algorithm.h"
#include "src/base/text.h"

namespace gpucrypt {
namespace {

// A cipher with one key size. Each of its modes becomes a row.
struct Family {
  const char* name;
  const kernels::BlockCipher& cipher;
  size_t key_size;
  Rates rates;
  // OpenSSL's other names for ECB, CBC, CFB and OFB.
  const char* aliases[4] = {"", "", "", ""};
  size_t longest_key = 0;
};

// clang-format off
const Family families[] = {
    {"aes-128", kernels::aes, 16, {7, 850}, {"", "aes128", "", ""}},
    {"aes-192", kernels::aes, 24, {6, 700}, {"", "aes192", "", ""}},
    {"aes-256", kernels::aes, 32, {5.2, 600}, {"", "aes256", "", ""}},
    {"camellia-128", kernels::camellia, 16, {0.12, 770}, {"", "camellia128", "", ""}},
    {"camellia-192", kernels::camellia, 24, {0.09, 600}, {"", "camellia192", "", ""}},
    {"camellia-256", kernels::camellia, 32, {0.09, 600}, {"", "camellia256", "", ""}},
    {"aria-128", kernels::aria, 16, {0.11, 600}, {"", "aria128", "", ""}},
    {"aria-192", kernels::aria, 24, {0.095, 520}, {"", "aria192", "", ""}},
    {"aria-256", kernels::aria, 32, {0.085, 470}, {"", "aria256", "", ""}},
    {"sm4", kernels::sm4, 16, {0.08, 800}, {"", "sm4", "sm4-cfb128", "sm4-ofb128"}},
    {"seed", kernels::seed, 16, {0.07, 640},
     {"1.2.410.200004.1.3", "seed:1.2.410.200004.1.4", "seed-cfb128:1.2.410.200004.1.5",
      "seed-ofb128:1.2.410.200004.1.6"}},
    {"des", kernels::des, 8, {0.06, 480},
     {"1.3.14.3.2.6", "des:1.3.14.3.2.7", "1.3.14.3.2.9", "1.3.14.3.2.8"}},
    {"des-ede", kernels::triple_des, 16, {0.021, 170}, {"des-ede:1.3.14.3.2.17", "", "", ""}},
    {"des-ede3", kernels::triple_des, 24, {0.021, 170},
     {"des-ede3", "des3:1.2.840.113549.3.7", "", ""}},
    {"bf", kernels::blowfish, 16, {0.16, 900},
     {"", "bf:blowfish:1.3.6.1.4.1.3029.1.2", "", ""}, 72},
    {"cast5", kernels::cast5, 16, {0.12, 930},
     {"", "cast-cbc:cast:1.2.840.113533.7.66.10", "", ""}, 16},
    {"idea", kernels::idea, 16, {0.08, 770},
     {"", "idea:1.3.6.1.4.1.188.7.1.1.2", "idea-cfb64", "idea-ofb64"}},
};
// clang-format on

Algorithm row_for(const Family& family, Mode mode) {
  const size_t block = family.cipher.block_size;
  Algorithm row{.name = {},
                .aliases = mode <= Mode::ofb ? family.aliases[static_cast<int>(mode)] : "",
                .mode = mode,
                .key_size = family.key_size,
                .longest_key = family.longest_key,
                .iv_size = mode == Mode::ecb ? 0 : block,
                .block_size = mode == Mode::ecb || mode == Mode::cbc ? block : 1,
                .rates = family.rates,
                .needs_openssl = family.cipher.crypt_on_host == nullptr,
                .cipher = &family.cipher};
  row.name = text("{}-{}", family.name, row.mode_name());
  if (mode == Mode::xts) row.key_size *= 2;
  // OpenSSL decrypts CFB a block at a time, which leaves AES instructions mostly idle.
  if (mode == Mode::cfb) row.rates.cpu = std::min(row.rates.cpu, 0.8);
  return row;
}

}  // namespace

void add_ciphers(std::vector<Algorithm>& table) {
  for (const Family& family : families) {
    for (const Mode mode : {Mode::ecb, Mode::cbc, Mode::cfb, Mode::ofb}) {
      table.push_back(row_for(family, mode));
    }
    if (family.cipher.ctr != nullptr) table.push_back(row_for(family, Mode::ctr));
    // The standard has no XTS with 192-bit keys.
    if (family.cipher.xts_encrypt != nullptr && family.key_size != 24) {
      table.push_back(row_for(family, Mode::xts));
    }
  }
  table.push_back({.name = "chacha20",
                   .mode = Mode::chacha20,
                   .key_size = 32,
                   .iv_size = 16,
                   .rates = {4, 1400}});
}

}  // namespace gpucrypt
