// OpenSSL's method structures for the table's algorithms. Each is made once and kept for good,
// since contexts may outlive the ENGINE.
#pragma once

#include <openssl/engine.h>
#include <openssl/evp.h>

#include "src/algorithms/algorithm.h"

namespace gpucrypt::engine {

// The ENGINE's selectors.
int select_cipher(ENGINE* engine, const EVP_CIPHER** cipher, const int** nids, int nid);
int select_digest(ENGINE* engine, const EVP_MD** digest, const int** nids, int nid);

// Makes them all, and teaches OpenSSL the names that it was built without, such as IDEA's.
void prepare_methods();

// Only the second, for ciphers. A method that is found by its name works without the ENGINE.
void add_missing_cipher_names();

// The algorithm of a method made here.
const Algorithm& algorithm_of(int nid);

// What EVP calls for one kind of cipher, and the size of the state that it keeps for them.
struct CipherFunctions {
  int (*init)(EVP_CIPHER_CTX*, const uint8_t* key, const uint8_t* iv, int encrypting);
  int (*crypt)(EVP_CIPHER_CTX*, uint8_t* out, const uint8_t* in, size_t size);
  int (*control)(EVP_CIPHER_CTX*, int command, int number, void* pointer);
  int (*clean_up)(EVP_CIPHER_CTX*);
  int state_size;
};

// Each makes a new method, or throws.
EVP_CIPHER* make_method(const Algorithm& algorithm, int nid, unsigned long flags,
                        const CipherFunctions& functions);
EVP_CIPHER* make_aead(const Algorithm& algorithm, int nid);
EVP_CIPHER* make_cipher(const Algorithm& algorithm, int nid);
EVP_MD* make_digest(const Algorithm& algorithm, int nid);

}  // namespace gpucrypt::engine
