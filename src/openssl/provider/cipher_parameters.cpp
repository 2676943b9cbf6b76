// The parameters of the provider's ciphers. Constants and lists are the default provider's own
// wherever it has the cipher.
#include <openssl/core_names.h>
#include <openssl/proverr.h>

#include <cstring>

#include "src/openssl/provider/cipher_context.h"
#include "src/openssl/random.h"

namespace gpucrypt::provider {
namespace {

using std::string_view;

const Implementation& any_block_cipher() {
  return *default_implementation(*find_algorithm("aes-128-cbc"));
}

// For a cipher that OpenSSL lacks: the lists of any block cipher, with what is particular to it.
struct Lists {
  explicit Lists(const Algorithm& algorithm) {
    const Implementation& model = any_block_cipher();
    for (const auto& [id, list] : {std::pair{OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS, &gettable},
                                   {OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS, &settable}}) {
      auto* read = model.find<OSSL_FUNC_cipher_gettable_ctx_params_fn>(id);
      for (const OSSL_PARAM* param = read(nullptr, model.provider_context); param->key != nullptr;
           ++param) {
        list->push_back(*param);
      }
    }
    if (is_des(algorithm)) {
      gettable.push_back(OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_RANDOM_KEY, nullptr, 0));
    }
    if (algorithm.longest_key != 0) {
      settable.push_back(OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_KEYLEN, nullptr));
    }
    if (algorithm.mode.xts_standard != nullptr) {
      settable = {OSSL_PARAM_utf8_string(xts_standard_parameter, nullptr, 0)};
    }
    gettable.push_back(OSSL_PARAM_END);
    settable.push_back(OSSL_PARAM_END);
  }

  std::vector<OSSL_PARAM> gettable;
  std::vector<OSSL_PARAM> settable;
};

const Lists& legacy_lists(const Algorithm& algorithm) {
  static const auto& lists =
      *new std::array{Lists(*find_algorithm("idea-cbc")), Lists(*find_algorithm("des-cbc")),
                      Lists(*find_algorithm("bf-cbc")), Lists(*find_algorithm("sm4-xts"))};
  if (algorithm.mode.xts_standard != nullptr) return lists[3];
  return lists[is_des(algorithm) ? 1 : algorithm.longest_key != 0 ? 2 : 0];
}

template <int Id>
const OSSL_PARAM* list_parameters(const Algorithm& algorithm, void* /*context*/,
                                  void* /*provider*/) {
  const OSSL_PARAM* list = nullptr;
  attempt([&] {
    if (const Implementation* own = openssl_implementation(algorithm)) {
      list = own->find<OSSL_FUNC_cipher_gettable_ctx_params_fn>(Id)(nullptr, own->provider_context);
    } else {
      const Lists& lists = legacy_lists(algorithm);
      list = (Id == OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS ? lists.gettable : lists.settable).data();
    }
  });
  return list;
}

int get_legacy_constants(const Algorithm& algorithm, OSSL_PARAM params[]) {
  return give_numbers(params, {{OSSL_CIPHER_PARAM_MODE, algorithm.evp_mode},
                               {OSSL_CIPHER_PARAM_KEYLEN, algorithm.key_size},
                               {OSSL_CIPHER_PARAM_IVLEN, algorithm.iv_size},
                               {OSSL_CIPHER_PARAM_BLOCK_SIZE, algorithm.block_size},
                               {OSSL_CIPHER_PARAM_HAS_RAND_KEY, is_des(algorithm) ? 1 : 0},
                               {OSSL_CIPHER_PARAM_AEAD, 0},
                               {OSSL_CIPHER_PARAM_CUSTOM_IV, algorithm.mode.has_custom_iv ? 1 : 0},
                               {OSSL_CIPHER_PARAM_CTS, 0},
                               {OSSL_CIPHER_PARAM_TLS1_MULTIBLOCK, 0}});
}

int set_iv(OSSL_PARAM& param, const Iv& iv, size_t size) {
  return param.data_type == OSSL_PARAM_OCTET_PTR
             ? OSSL_PARAM_set_octet_ptr(&param, iv.data(), size)
             : OSSL_PARAM_set_octet_string(&param, iv.data(), size);
}

int get_parameter(CipherContext& context, OSSL_PARAM& param) {
  const Algorithm& algorithm = context.algorithm();
  const CipherStream& stream = context.cipher.stream();
  const string_view name = param.key;
  if (name == OSSL_CIPHER_PARAM_KEYLEN) return OSSL_PARAM_set_size_t(&param, context.key_size);
  if (name == OSSL_CIPHER_PARAM_IVLEN) return OSSL_PARAM_set_size_t(&param, algorithm.iv_size);
  if (algorithm.is_stream_cipher()) {
    // It has few parameters, and which ones depends on OpenSSL's version.
    const auto* known =
        list_parameters<OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS>(algorithm, nullptr, nullptr);
    if (OSSL_PARAM_locate_const(known, param.key) == nullptr) return 1;
  }
  if (name == OSSL_CIPHER_PARAM_PADDING)
    return OSSL_PARAM_set_uint(&param, context.cipher.pads() ? 1 : 0);
  if (name == OSSL_CIPHER_PARAM_NUM) return OSSL_PARAM_set_uint(&param, stream.position().used);
  if (name == OSSL_CIPHER_PARAM_IV) return set_iv(param, stream.original_iv(), algorithm.iv_size);
  if (name == OSSL_CIPHER_PARAM_UPDATED_IV) {
    const Position position = stream.reported_position();
    context.shown_iv = position.iv;
    // Like CTR, OpenSSL 4's ChaCha20 has already counted the block in use.
    if (algorithm.mode.has_counter() && !algorithm.mode.counts_block_in_use && position.used != 0)
      add_blocks(algorithm.mode, context.shown_iv, 1);
    return set_iv(param, context.shown_iv, algorithm.iv_size);
  }
  if (name == OSSL_CIPHER_PARAM_TLS_MAC) return OSSL_PARAM_set_octet_ptr(&param, nullptr, 0);
  if (name == OSSL_CIPHER_PARAM_RANDOM_KEY && is_des(algorithm)) {
    // EVP_CIPHER_CTX_rand_key() gives no size.
    if (param.data == nullptr || (param.data_size != 0 && param.data_size < algorithm.key_size))
      return 0;
    make_des_key(context.provider.library, algorithm, static_cast<uint8_t*>(param.data));
  }
  return 1;
}

int get_parameters(void* address, OSSL_PARAM params[]) {
  CipherContext& context = *static_cast<CipherContext*>(address);
  if (context.tls != nullptr) return context.tls->context().get_params(params) ? 1 : 0;
  return context.provider.guarded([&] {
    for (OSSL_PARAM* param = params; param != nullptr && param->key != nullptr; ++param) {
      if (get_parameter(context, *param) != 1) {
        refuse(PROV_R_FAILED_TO_SET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{}", param->key);
      }
    }
    return 1;
  });
}

void enter_tls_mode(CipherContext& context) {
  const Algorithm& algorithm = context.algorithm();
  const Implementation* implementation = openssl_implementation(algorithm);
  if (implementation == nullptr) {
    fail(GPUCRYPT_ERROR_ALGORITHM, "TLS needs OpenSSL's own {}, which it lacks", algorithm.name);
  }
  settings().raise_error();
  context.tls = std::make_unique<OpenSslCipher>(*implementation);
  const CipherStream& stream = context.cipher.stream();
  if (stream.has_key()) context.tls->rekey(stream.key(), stream.position());
}

void set_xts_standard(CipherStream& stream, const OSSL_PARAM& param) {
  if (param.data_type != OSSL_PARAM_UTF8_STRING || param.data == nullptr) {
    refuse(PROV_R_FAILED_TO_GET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{} must be text", param.key);
  }
  const auto* characters = static_cast<const char*>(param.data);
  const string_view wanted(characters, strnlen(characters, param.data_size));
  for (const Algorithm& row : algorithms()) {
    const char* standard = row.mode.xts_standard;
    if (row.ecb == stream.algorithm().ecb && standard != nullptr &&
        same_but_for_case(standard, wanted))
      return stream.switch_to(row);
  }
  refuse(PROV_R_FAILED_TO_SET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{} is GB or IEEE, not {}",
         param.key, in_quotes(wanted));
}

void set_parameter(CipherContext& context, const OSSL_PARAM& param) {
  const Algorithm& algorithm = context.algorithm();
  const string_view name = param.key;
  const auto value = [&] {
    size_t number = 0;
    if (OSSL_PARAM_get_size_t(&param, &number) != 1) {
      refuse(PROV_R_FAILED_TO_GET_PARAMETER, GPUCRYPT_ERROR_ARGUMENT, "{}", name);
    }
    return number;
  };
  const bool is_plain = !algorithm.mode.has_custom_iv;
  if (name == OSSL_CIPHER_PARAM_KEYLEN) {
    if (algorithm.longest_key != 0) context.key_size = value();
    if (!is_plain) check_key_size(algorithm, value());
  } else if (name == OSSL_CIPHER_PARAM_IVLEN) {
    if (algorithm.is_stream_cipher()) check_iv_size(algorithm, value());
  } else if (name == xts_standard_parameter) {
    if (algorithm.mode.xts_standard != nullptr) set_xts_standard(context.cipher.stream(), param);
  } else if (!is_plain) {
    return;
  } else if (name == OSSL_CIPHER_PARAM_PADDING) {
    context.cipher.set_padding(value() != 0);
  } else if (name == OSSL_CIPHER_PARAM_NUM) {
    CipherStream& stream = context.cipher.stream();
    stream.set_reported_position({stream.reported_position().iv, static_cast<unsigned>(value())});
  } else if (name == OSSL_CIPHER_PARAM_TLS_VERSION || name == OSSL_CIPHER_PARAM_TLS_MAC_SIZE) {
    if (context.tls == nullptr && value() != 0) enter_tls_mode(context);
  }
}

int set_parameters_at(void* address, const OSSL_PARAM params[]) {
  CipherContext& context = *static_cast<CipherContext*>(address);
  return context.provider.guarded([&] { return set_parameters(context, params); });
}

}  // namespace

int set_parameters(CipherContext& context, const OSSL_PARAM params[]) {
  for (const OSSL_PARAM* param = params; param != nullptr && param->key != nullptr; ++param) {
    set_parameter(context, *param);
  }
  return context.tls == nullptr || context.tls->context().set_params(params) ? 1 : 0;
}

void add_parameter_functions(const Algorithm& algorithm, Functions& functions) {
  constexpr int gettable = OSSL_FUNC_CIPHER_GETTABLE_CTX_PARAMS;
  constexpr int settable = OSSL_FUNC_CIPHER_SETTABLE_CTX_PARAMS;
  const Implementation* own = default_implementation(algorithm);
  const Implementation& model = own != nullptr ? *own : any_block_cipher();
  const auto borrow = [&](int id) { return entry(id, model.find<void()>(id)); };
  functions.insert(functions.end(), {own != nullptr ? borrow(OSSL_FUNC_CIPHER_GET_PARAMS)
                                                    : bound_entry<get_legacy_constants>(
                                                          OSSL_FUNC_CIPHER_GET_PARAMS, algorithm),
                                     borrow(OSSL_FUNC_CIPHER_GETTABLE_PARAMS),
                                     entry(OSSL_FUNC_CIPHER_GET_CTX_PARAMS, get_parameters),
                                     entry(OSSL_FUNC_CIPHER_SET_CTX_PARAMS, set_parameters_at),
                                     bound_entry<list_parameters<gettable>>(gettable, algorithm),
                                     bound_entry<list_parameters<settable>>(settable, algorithm)});
}

}  // namespace gpucrypt::provider
