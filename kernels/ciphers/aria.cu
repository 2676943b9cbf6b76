#include "kernels/ciphers/aria.h"

#include "kernels/ciphers/aes.h"
#include "kernels/ciphers/catalog.h"
#include "kernels/ciphers/setup.h"
#include "kernels/modes/cbc_batch.h"
#include "kernels/modes/chained.h"
#include "kernels/modes/ctr.h"
#include "kernels/modes/ecb.h"

namespace gpucrypt::kernels {

GPUCRYPT_KERNEL(aria_ecb, Ecb<AriaEncrypt>);
GPUCRYPT_KERNEL(aria_cbc_decrypt, CbcDecrypt<AriaEncrypt>);
GPUCRYPT_KERNEL(aria_cbc_encrypt_batch, CbcEncryptBatch<AriaEncrypt>);
GPUCRYPT_KERNEL(aria_cfb_decrypt, CfbDecrypt<AriaEncrypt>);
GPUCRYPT_KERNEL(aria_ctr, Ctr<AriaEncrypt>);

#ifndef __CUDACC__
namespace {

constexpr SBox inverse(const SBox& box) {
  SBox result{};
  for (unsigned byte = 0; byte < 256; ++byte) result[box[byte]] = byte;
  return result;
}

constexpr SBox box_1 = make_box(aes_substitute);
constexpr SBox box_2 = make_box(
    [](uint32_t bytes) { return affine(AesField::power(bytes, 247), 0xee855f5bcf12c5ac, 0xe2); });
constexpr std::array boxes = {box_1, box_2, inverse(box_1), inverse(box_2)};

constexpr TableWords tables = tabulate([](unsigned table, unsigned byte) {
  return boxes[table][byte] * std::rotr(0x00010101U, static_cast<int>(8 * table));
});

// The first 384 bits of 1 / pi.
constexpr Unit key_constants[3] = {{{0x517cc1b7, 0x27220a94, 0xfe13abe8, 0xfa9a6ee0}},
                                   {{0x6db14acc, 0x9e21c820, 0xff28b1d5, 0xef5de2b0}},
                                   {{0xdb92371d, 0x2126e970, 0x03249775, 0x04e8c90e}}};

template <unsigned Turn>
void diffuse_key(uint32_t* words) {
  std::copy_n(AriaRounds::diffuse<Turn>(unit_of(words)).w, 4, words);
}

// Decryption takes the round keys backwards, the inner ones diffused.
void invert_schedule(uint32_t* words, unsigned rounds) {
  reverse_keys(words, rounds + 1, 4);
  for (unsigned i = 4; i < 4 * rounds; i += 4) {
    std::transform(words + i, words + i + 4, words + i, AriaRounds::spread);
    diffuse_key<AriaRounds::odd>(words + i);
  }
}

void expand_key(const uint8_t* key, size_t size, Direction direction, KeySchedule& schedule,
                uint32_t* /*secret_tables*/) {
  const HostTables host(tables.data());
  const auto constant = [&](unsigned i) { return key_constants[(size / 8 - 2 + i) % 3]; };
  Wiped<std::array<Unit, 4>> w{};
  w[0] = load_big_endian(key, 16);
  w[1] = AriaRounds::round<AriaRounds::odd>(w[0] ^ constant(0), {}, host) ^
         load_big_endian(key + 16, size - 16);
  w[2] = AriaRounds::round<AriaRounds::even>(w[1] ^ constant(1), {}, host) ^ w[0];
  w[3] = AriaRounds::round<AriaRounds::odd>(w[2] ^ constant(2), {}, host) ^ w[1];

  constexpr unsigned rotations[] = {128 - 19, 128 - 31, 61, 31, 19};
  const unsigned rounds = size / 4 + 8;
  uint32_t* words = schedule.words;
  for (unsigned r = 0; r <= rounds; ++r) {
    std::copy_n((w[r % 4] ^ rotate_left(w[(r + 1) % 4], rotations[r / 4])).w, 4, words + 4 * r);
  }
  if (direction == Direction::decrypt) invert_schedule(words, rounds);
  for (unsigned r = 1; r < rounds; ++r) {
    (r % 2 == 1 ? diffuse_key<AriaRounds::odd> : diffuse_key<AriaRounds::even>)(words + 4 * r);
  }
  std::memmove(words + AriaRounds::last_key, words + 4 * rounds, unit_size);
  schedule.rounds = rounds;
}

}  // namespace

constexpr BlockCipher aria = {
    .block_size = 16,
    .expand_key = expand_key,
    .encrypt_tables = {tables.data(), sizeof tables},
    .decrypt_tables = {tables.data(), sizeof tables},
    .ecb_encrypt = &aria_ecb,
    .ecb_decrypt = &aria_ecb,
    .cbc_decrypt = &aria_cbc_decrypt,
    .cbc_encrypt_batch = &aria_cbc_encrypt_batch,
    .cfb_decrypt = &aria_cfb_decrypt,
    .ctr = &aria_ctr,
};
#endif

}  // namespace gpucrypt::kernels
