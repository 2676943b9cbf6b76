// SLH-DSA signatures. The default provider's context sees every call, and so checks them all. It
// cannot be asked for its parameters, so ours keeps a copy of those that it has accepted.
#include <openssl/core_names.h>

#include "src/crypto/signature/import/key_types.h"
#include "src/crypto/signature/slh_dsa/key.h"
#include "src/openssl/provider/slh_dsa.h"
#include "src/openssl/random.h"
#include "src/openssl/signature/routed_signature.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt::provider {
namespace {

struct Parameters {
  void follow(const OSSL_PARAM params[]) {
    copy_bytes(params, "context-string", context);
    copy_bytes(params, "test-entropy", entropy);
    for (const auto& [name, number] :
         {std::pair{"deterministic", &deterministic}, {"message-encoding", &encodes_message}}) {
      if (const OSSL_PARAM* param = OSSL_PARAM_locate_const(params, name))
        OSSL_PARAM_get_int(param, number);
    }
  }

  SecretBytes context;
  SecretBytes entropy;
  int deterministic = 0;
  int encodes_message = 1;
};

struct Signature {
  // Takes the result of a call that gave `params` to the default provider's context.
  int follow(int result, const OSSL_PARAM params[]) {
    // It may have taken some parameters before the one that it refused.
    const bool was_in_step = std::exchange(is_in_step, false);
    if (result != 1) return result;
    return provider.guarded([&] {
      parameters.follow(params);
      is_in_step = was_in_step;
      return 1;
    });
  }

  int follow_init(int result, void* new_key, const OSSL_PARAM params[]) {
    if (new_key != nullptr) {
      their_key = new_key;
      key = nullptr;
    }
    return follow(result, params);
  }

  EncodedMessage encode(std::span<const uint8_t> message) const {
    EncodedMessage encoded;
    if (parameters.encodes_message != 0) {
      encoded = key->encode(message, {.context = parameters.context, .deterministic = true});
    } else {
      encoded.input.assign(message.begin(), message.end());
    }
    encoded.randomness = parameters.entropy;
    if (encoded.randomness.empty() && parameters.deterministic == 0) {
      encoded.randomness.resize(slh_dsa::node_size(*original.algorithm));
      random_secret_bytes(provider.library, encoded.randomness.data(), encoded.randomness.size());
    }
    return encoded;
  }

  const Context& provider;
  const Original& original;
  void* theirs = nullptr;
  void* their_key = nullptr;
  std::shared_ptr<const SigningKey> key = {};  // made at the first signature
  Parameters parameters = {};
  bool is_in_step = true;  // if not, only their context knows the parameters
};

Signature& signature_at(void* address) { return *static_cast<Signature*>(address); }

// Null for a public key.
std::shared_ptr<const SigningKey> signing_key_of(const Signature& signature) {
  const SignatureAlgorithm& algorithm = *signature.original.algorithm;
  SecretBytes bytes(4 * slh_dsa::node_size(algorithm));
  OSSL_PARAM params[] = {
      OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PRIV_KEY, bytes.data(), bytes.size()),
      OSSL_PARAM_END};
  if (key_manager_of(algorithm).call<int>(OSSL_FUNC_KEYMGMT_GET_PARAMS, signature.their_key,
                                          &params[0]) != 1 ||
      params[0].return_size != bytes.size()) {
    return nullptr;
  }
  const Owned<EVP_PKEY> copy(EVP_PKEY_new_raw_private_key_ex(private_library(), algorithm.name,
                                                             nullptr, bytes.data(), bytes.size()),
                             EVP_PKEY_free);
  if (copy == nullptr) throw std::bad_alloc();
  return make_signing_key(copy.get());
}

// Takes the context that `make_theirs()` gives.
template <class Make>
void* wrap(const Signature& model, const Make& make_theirs) {
  return model.provider.guarded([&]() -> void* {
    auto made = std::make_unique<Signature>(model);
    made->theirs = make_theirs();
    return made->theirs == nullptr ? nullptr : made.release();
  });
}

void* new_context(const Original& original, void* our_context, const char* query) {
  return wrap({*static_cast<Context*>(our_context), original}, [&] {
    const DefaultProvider theirs(our_context, original);
    return original.call<void*>(OSSL_FUNC_SIGNATURE_NEWCTX, theirs.context(), theirs.query(query));
  });
}

template <int Id, class Result, class... Arguments>
Result pass(void* address, Arguments... arguments) {
  const Signature& signature = signature_at(address);
  return signature.original.call<Result>(Id, signature.theirs, arguments...);
}

void* duplicate(void* address) {
  return wrap(signature_at(address),
              [&] { return pass<OSSL_FUNC_SIGNATURE_DUPCTX, void*>(address); });
}

void free_both(void* address) {
  pass<OSSL_FUNC_SIGNATURE_FREECTX, void>(address);
  free_context<Signature>(address);
}

template <int Id>
int init(void* address, void* key, const OSSL_PARAM params[]) {
  return signature_at(address).follow_init(pass<Id, int>(address, key, params), key, params);
}

template <int Id>
int init_with_digest(void* address, const char* digest, void* key, const OSSL_PARAM params[]) {
  return signature_at(address).follow_init(pass<Id, int>(address, digest, key, params), key,
                                           params);
}

int set_params(void* address, const OSSL_PARAM params[]) {
  return signature_at(address).follow(
      pass<OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS, int>(address, params), params);
}

template <int Id>
const OSSL_PARAM* list(const Original& original, void* address, void* /*our_context*/) {
  return original.call<const OSSL_PARAM*>(
      Id, address == nullptr ? nullptr : signature_at(address).theirs, private_default_context());
}

template <int Id>
int sign(void* address, uint8_t* out, size_t* written, size_t room, const uint8_t* message,
         size_t size) {
  Signature& signature = signature_at(address);
  const auto with_openssl = [&] {
    return pass<Id, int>(address, out, written, room, message, size) == 1;
  };
  return signature.provider.guarded([&] {
    if (out == nullptr || !signature.is_in_step || signature.their_key == nullptr ||
        !settings().signs(SignatureFamily::slh_dsa)) {
      return with_openssl();
    }
    if (signature.key == nullptr) signature.key = signing_key_of(signature);
    if (signature.key == nullptr || room < signature.key->signature_size()) return with_openssl();
    const auto encode = [&] { return signature.encode({message, size}); };
    if (!sign_routed(signature.key, out, with_openssl, encode)) return false;
    *written = signature.key->signature_size();
    return true;
  });
}

template <int Id>
OSSL_DISPATCH verifier() {
  return entry(Id, pass<Id, int, const uint8_t*, size_t, const uint8_t*, size_t>);
}

}  // namespace

Functions slh_dsa_signature_functions(const Original& original) {
  constexpr int gettable = OSSL_FUNC_SIGNATURE_GETTABLE_CTX_PARAMS;
  constexpr int settable = OSSL_FUNC_SIGNATURE_SETTABLE_CTX_PARAMS;
  constexpr int get = OSSL_FUNC_SIGNATURE_GET_CTX_PARAMS;
  constexpr int sign_init = OSSL_FUNC_SIGNATURE_DIGEST_SIGN_INIT;
  constexpr int verify_init = OSSL_FUNC_SIGNATURE_DIGEST_VERIFY_INIT;
  Functions functions = {
      forwarding_entry<new_context>(OSSL_FUNC_SIGNATURE_NEWCTX, original),
      entry(OSSL_FUNC_SIGNATURE_DUPCTX, duplicate),
      entry(OSSL_FUNC_SIGNATURE_FREECTX, free_both),
      entry(sign_message_init_id, init<sign_message_init_id>),
      entry(verify_message_init_id, init<verify_message_init_id>),
      entry(sign_init, init_with_digest<sign_init>),
      entry(verify_init, init_with_digest<verify_init>),
      entry(OSSL_FUNC_SIGNATURE_SIGN, sign<OSSL_FUNC_SIGNATURE_SIGN>),
      entry(OSSL_FUNC_SIGNATURE_DIGEST_SIGN, sign<OSSL_FUNC_SIGNATURE_DIGEST_SIGN>),
      verifier<OSSL_FUNC_SIGNATURE_VERIFY>(),
      verifier<OSSL_FUNC_SIGNATURE_DIGEST_VERIFY>(),
      entry(get, pass<get, int, OSSL_PARAM*>),
      entry(OSSL_FUNC_SIGNATURE_SET_CTX_PARAMS, set_params),
      forwarding_entry<list<gettable>>(gettable, original),
      forwarding_entry<list<settable>>(settable, original)};
  // Any other would be given our context in place of theirs, and so is not offered.
  std::erase_if(functions, [&](const OSSL_DISPATCH& function) {
    return find_function<void()>(original.functions, function.function_id) == nullptr;
  });
  return functions;
}

}  // namespace gpucrypt::provider
