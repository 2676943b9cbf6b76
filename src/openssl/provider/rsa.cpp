// RSA and RSA-PSS. The default provider's code does everything, on keys that have our RSA_METHOD.
#include "src/openssl/provider/forwarding.h"
#include "src/openssl/signature/rsa_method.h"

namespace gpucrypt::provider {
namespace {

static_assert(OPENSSL_VERSION_MAJOR <= 4,
              "check that the default provider still holds an RSA key as an RSA object");

// A key that has another's method, such as a hardware module's, keeps it.
void* with_our_method(void* key) {
  auto* rsa = static_cast<RSA*>(key);
  if (rsa != nullptr && RSA_get_method(rsa) == RSA_PKCS1_OpenSSL())
    RSA_set_method(rsa, rsa_method());
  return key;
}

template <int Id, class... Arguments>
void* new_key(const Original& original, void* our_context, Arguments... arguments) {
  const DefaultProvider theirs(our_context, original);
  return with_our_method(original.call<void*>(Id, theirs.context(), arguments...));
}

void* generate(const Original& original, void* generation, OSSL_CALLBACK* report, void* argument) {
  return with_our_method(original.call<void*>(OSSL_FUNC_KEYMGMT_GEN, generation, report, argument));
}

}  // namespace

Functions rsa_functions(const Original& original) {
  Functions functions = forwarded_functions(original);
  if (original.operation != OSSL_OP_KEYMGMT) return functions;
  rsa_method();  // made here, where a failure can be reported
  replace_entries(
      functions,
      {forwarding_entry<new_key<OSSL_FUNC_KEYMGMT_NEW>>(OSSL_FUNC_KEYMGMT_NEW, original),
       forwarding_entry<new_key<key_new_ex_id, const OSSL_PARAM*>>(key_new_ex_id, original),
       forwarding_entry<generate>(OSSL_FUNC_KEYMGMT_GEN, original)});
  // It refuses a key with any method but OpenSSL's. Without it, EVP copies by export and import.
  std::erase_if(functions, [](const OSSL_DISPATCH& function) {
    return function.function_id == OSSL_FUNC_KEYMGMT_DUP;
  });
  return functions;
}

}  // namespace gpucrypt::provider
