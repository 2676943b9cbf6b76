// The key managers and signatures that SIGNATURES turns on.
//
// Each is the default provider's own, under our name, with only a few entry points changed. So a
// key is the default provider's object, and OpenSSL exports it to that provider for what we do not
// offer: decryption, key encapsulation and encoding.
#pragma once

#include <openssl/evp.h>

#include <span>

#include "src/algorithms/signature_rows.h"
#include "src/base/owned.h"
#include "src/openssl/provider/context.h"

namespace gpucrypt::provider {

// Entry points that came after OpenSSL 3.0. A build for 3.0 also runs on releases that have them.
inline constexpr int generation_get_params_id = 15;
inline constexpr int generation_gettable_params_id = 16;
inline constexpr int key_new_ex_id = 17;
inline constexpr int key_import_types_ex_id = 45;
inline constexpr int key_export_types_ex_id = 46;
inline constexpr int sign_message_init_id = 27;
inline constexpr int verify_message_init_id = 30;
inline constexpr int verify_message_final_id = 32;

// One of the default provider's key managers or signatures.
struct Original {
  // Calls an entry point that it has.
  template <class Result, class... Arguments>
  Result call(int id, Arguments... arguments) const {
    return find_function<Result(Arguments...)>(functions, id)(arguments...);
  }

  size_t index;
  int operation;  // OSSL_OP_KEYMGMT or OSSL_OP_SIGNATURE
  SignatureFamily family;
  const SignatureAlgorithm* algorithm;  // null for RSA, where the key's size decides
  const char* names;
  const OSSL_DISPATCH* functions;
};

inline constexpr size_t most_originals = 48;

// Those of every family, whether it is on or not.
std::span<const Original> originals();

// As bound_entry(), for a `Function(original, ...)`.
template <auto Function>
OSSL_DISPATCH forwarding_entry(int id, const Original& original) {
  return entry(id, Binder<originals, Function>::pick(original.index,
                                                     std::make_index_sequence<most_originals>()));
}

// The default provider in which to make a key or a context. It is the program's own if that is
// loaded, so that the program's digests, policies and random generator apply. What is made refers
// only to the library context, so this need not outlive the call.
class DefaultProvider {
 public:
  DefaultProvider(void* our_context, const Original& original);

  void* context() const { return context_; }

  // The program's property query means nothing in our private library context.
  const char* query(const char* given) const { return holder_ == nullptr ? nullptr : given; }

 private:
  Owned<EVP_KEYMGMT> holder_;
  void* context_;
};

// The context to give an entry point that only lists parameters.
void* private_default_context();

// The original's entry points, each given the default provider's context where it would get ours.
// Any that this code does not know is left out. There is no closing entry.
Functions forwarded_functions(const Original& original);

// Puts each of `changes` in the place of the entry point with its number, if there is one.
void replace_entries(Functions& functions, std::initializer_list<OSSL_DISPATCH> changes);

// forwarded_functions() with the changes that RSA needs.
Functions rsa_functions(const Original& original);

// Those of the default provider's TLS signature algorithms that need our key managers. libssl takes
// such an algorithm only from the provider that holds its keys.
int list_tls_signature_algorithms(OSSL_CALLBACK* callback, void* argument);

}  // namespace gpucrypt::provider
