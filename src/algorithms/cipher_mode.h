// What a mode of operation without authentication is. The rest of the library asks for these
// properties, and never which mode it has.
#pragma once

#include <cmath>

#include "kernels/modes/block_cipher.h"

namespace gpucrypt {

// Each is null where the work is serial, or the mode has no such thing.
struct CipherKernels {
  const kernels::Kernel* encrypt = nullptr;
  const kernels::Kernel* decrypt = nullptr;
  const kernels::Kernel* encrypt_batch = nullptr;  // a message for each thread
};

// How the IV counts the blocks of a keystream.
enum class Counter { none, big_endian_128, little_endian_64 };

// What of each block is the IV of the next.
enum class Feedback { none, ciphertext, keystream };

struct CipherMode {
  const char* name = "";    // as gpucrypt_algorithm gives it
  const char* suffix = "";  // ends a row's name, where a cipher has the mode twice
  unsigned evp_mode = 0;    // OpenSSL's number for it

  // The cipher is null for a stream cipher.
  CipherKernels (*kernels)(const kernels::BlockCipher* cipher) = nullptr;

  // A mode has at most one of these, and takes an IV if it has one. With a tweak, the key has two
  // halves and each call is one data unit.
  Counter counter = Counter::none;
  Feedback feedback = Feedback::none;
  kernels::Unit (*step_tweak)(const kernels::Unit& tweak, unsigned blocks) = nullptr;

  unsigned counter_shift = 0;  // a count makes 2 to this power bytes of keystream
  bool takes_whole_blocks = false;
  bool uses_inverse = false;  // whether decryption runs the cipher backwards

  // ---- How OpenSSL does it. ----

  bool counts_block_in_use = false;   // its counter is past a block that is only partly used
  bool has_custom_iv = false;         // EVP holds no running IV for it, and does no padding
  bool refuses_equal_halves = false;  // of a key, when encrypting
  double most_cpu_rate = INFINITY;

  // Where OpenSSL has one name for two rows: the value of its parameter xts_standard that chooses
  // this one. The row without a suffix is the default.
  const char* xts_standard = nullptr;

  bool has_counter() const { return counter != Counter::none; }
  bool has_feedback() const { return feedback != Feedback::none; }
  bool has_tweak() const { return step_tweak != nullptr; }
  bool takes_iv() const { return has_counter() || has_feedback() || has_tweak(); }
};

namespace modes {

extern const CipherMode ecb;
extern const CipherMode cbc;
extern const CipherMode cfb;
extern const CipherMode ofb;
extern const CipherMode ctr;
extern const CipherMode xts;
extern const CipherMode xts_gb;
extern const CipherMode xts_ieee;
extern const CipherMode chacha20;

}  // namespace modes
}  // namespace gpucrypt
