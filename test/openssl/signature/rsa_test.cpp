// RSA through the provider, beside OpenSSL alone.
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/rsa.h>

#include "test/openssl/signature/signing.h"

namespace gpucrypt::test {
namespace {

const Options::value_type pss = {"rsa_padding_mode", "pss"};

class Rsa : public Signing {
 protected:
  // Both sign `digest` with the key in `der`. Returns whether they could.
  bool agree(const Data& der, const Options& options, const Data& digest, size_t room = 0) const {
    const Outcome expected = sign_digest(alone, read_key(alone, der), options, digest, room);
    EXPECT_EQ(sign_digest(ours, read_key(ours, der), options, digest, room), expected)
        << testing::PrintToString(options);
    return expected.signature.has_value();
  }

  // The test's key, once `change` has had its way with the numbers.
  Key changed_key(const Library& library, const std::function<void(OSSL_PARAM*)>& change) const {
    OSSL_PARAM* params = nullptr;
    EXPECT_EQ(EVP_PKEY_todata(their_key.get(), EVP_PKEY_KEYPAIR, &params), 1);
    change(params);
    const KeyContext context = context_for(library, "RSA");
    EVP_PKEY* made = nullptr;
    EVP_PKEY_fromdata_init(context.get());
    EXPECT_EQ(EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_KEYPAIR, params), 1);
    OSSL_PARAM_free(params);
    return {made, EVP_PKEY_free};
  }

  Random random{"rsa"};
  const Data message = random.bytes(1000);
  const Data digest = random.bytes(32);
  const Key their_key = read_key(alone, rsa_der());
  const Key key = read_key(ours, rsa_der());
  const Tally tally;
};

TEST_F(Rsa, IsOfferedOnlyWhenAskedFor) {
  for (const char* value : {"", "none", "slh-dsa"}) {
    const With other({{"SIGNATURES", value}});
    const Library library(true);
    for (const int operation : {OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE}) {
      for (const auto& [names, ids] : library.entry_points(operation))
        EXPECT_TRUE(value[0] == 's' && names.starts_with("SLH-DSA")) << names;
    }
    // A provider that is already loaded stops too.
    EXPECT_TRUE(agree(rsa_der(), {}, digest));
  }
  EXPECT_EQ(tally.gpu_operations() + tally.cpu_operations(), 0U);
}

TEST_F(Rsa, HasTheEntryPointsOfTheDefaultProvider) {
  for (const int operation : {OSSL_OP_KEYMGMT, OSSL_OP_SIGNATURE}) {
    auto offered = ours.entry_points(operation);
    for (auto [names, ids] : alone.entry_points(operation)) {
      if (!names.starts_with("RSA")) continue;
      if (operation == OSSL_OP_KEYMGMT) {
        ids.erase(OSSL_FUNC_KEYMGMT_LOAD);
        ids.erase(OSSL_FUNC_KEYMGMT_DUP);
      }
      EXPECT_EQ(offered[names], ids) << names;
    }
  }
}

TEST_F(Rsa, DeterministicSignaturesAreOpenSslsOnEachRoute) {
  const std::vector<std::pair<const char*, Options>> ways = {
      {"SHA256", {}},
      {"SHA1", {}},
      {"SHA3-512", {}},
      {"MD5-SHA1", {}},
      {nullptr, {}},
      {"SHA384", {pss, {"rsa_pss_saltlen", "0"}}},
      {"SHA256", {pss, {"rsa_pss_saltlen", "0"}, {"rsa_mgf1_md", "SHA512"}}}};
  for (const char* route : {"gpu", "cpu", "auto"}) {
    const With chosen({{"ROUTE", route}});
    const Tally here;
    for (const auto& [hash, options] : ways) {
      const Outcome outcome = sign_message(ours, key, hash, options, message);
      EXPECT_EQ(outcome, sign_message(alone, their_key, hash, options, message));
      EXPECT_TRUE(verifies(ours, key, hash, options, message, outcome));
      EXPECT_FALSE(verifies(ours, key, hash, options, digest, outcome));
    }
    EXPECT_EQ(route[0] == 'g' ? here.gpu_operations() : here.cpu_operations(), ways.size());
  }
}

TEST_F(Rsa, PssHasTheSaltThatWasAskedFor) {
  for (const auto& [asked, size] : {std::pair{"digest", "32"}, {"max", "222"}, {"7", "7"}}) {
    const Options options = {pss, {"rsa_pss_saltlen", asked}};
    const Outcome outcome = sign_message(ours, key, "SHA256", options, message);
    EXPECT_TRUE(
        verifies(alone, their_key, "SHA256", {pss, {"rsa_pss_saltlen", size}}, message, outcome));
    EXPECT_NE(sign_message(ours, key, "SHA256", options, message), outcome);
  }
  EXPECT_EQ(tally.gpu_operations(), 6U);
}

TEST_F(Rsa, PssTakesItsSaltFromTheProgramsGenerator) {
  Data noise = random.bytes(32);
  const auto signature = [&](bool with_gpucrypt) {
    const Library library(with_gpucrypt, "TEST-RAND");
    Data for_blinding = random.bytes(20000);
    for (const auto& [generator, bytes] : {std::pair{RAND_get0_public(library.get()), &noise},
                                           {RAND_get0_private(library.get()), &for_blinding}}) {
      const OSSL_PARAM params[] = {
          OSSL_PARAM_octet_string(OSSL_RAND_PARAM_TEST_ENTROPY, bytes->data(), bytes->size()),
          OSSL_PARAM_END};
      EXPECT_EQ(EVP_RAND_CTX_set_params(generator, params), 1);
    }
    return sign_message(library, read_key(library, rsa_der()), "SHA256",
                        {pss, {"rsa_pss_saltlen", "32"}}, message);
  };
  EXPECT_EQ(signature(true), signature(false));
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

TEST_F(Rsa, SignsAnyInputThatFits) {
  const Options raw = {{"rsa_padding_mode", "none"}};
  Data number(256);
  EXPECT_TRUE(agree(rsa_der(), raw, number));
  number.back() = 1;
  EXPECT_TRUE(agree(rsa_der(), raw, number));
  BIGNUM* modulus = nullptr;
  ASSERT_EQ(EVP_PKEY_get_bn_param(key.get(), OSSL_PKEY_PARAM_RSA_N, &modulus), 1);
  BN_bn2bin(modulus, number.data());
  BN_free(modulus);
  EXPECT_FALSE(agree(rsa_der(), raw, number));
  --number.back();
  EXPECT_TRUE(agree(rsa_der(), raw, number));
  EXPECT_TRUE(agree(rsa_der(), {}, random.bytes(245)));
  EXPECT_TRUE(agree(rsa_der(), {}, random.bytes(1)));
  EXPECT_EQ(tally.gpu_operations(), 5U);
}

TEST_F(Rsa, BadInputGetsOpenSslsErrors) {
  const Options::value_type sha256 = {"digest", "SHA256"};
  EXPECT_FALSE(agree(rsa_der(), {sha256}, random.bytes(31)));
  EXPECT_FALSE(agree(rsa_der(), {sha256}, digest, 255));
  EXPECT_FALSE(agree(rsa_der(), {}, random.bytes(246)));
  EXPECT_FALSE(agree(rsa_der(), {{"rsa_padding_mode", "none"}}, digest));
  EXPECT_FALSE(agree(rsa_der(), {{"rsa_pss_saltlen", "8"}}, digest));
  EXPECT_FALSE(agree(rsa_der(), {sha256, pss, {"rsa_pss_saltlen", "223"}}, digest));
  EXPECT_FALSE(agree(rsa_der(), {{"digest", "SHAKE128"}}, digest));
  const Outcome by_public_key = sign_digest(ours, public_part(ours, key), {}, digest);
  EXPECT_EQ(by_public_key, sign_digest(alone, public_part(alone, their_key), {}, digest));
  EXPECT_NE(by_public_key.errors.find("missing private key"), std::string::npos);
  EXPECT_EQ(tally.launches(), 0U);
}

TEST_F(Rsa, PssKeysKeepTheirRestrictions) {
  const Key made = generate(ours, "RSA-PSS",
                            {{"rsa_pss_keygen_md", "SHA256"},
                             {"rsa_pss_keygen_mgf1_md", "SHA384"},
                             {"rsa_pss_keygen_saltlen", "20"}});
  const Key copy(EVP_PKEY_dup(made.get()), EVP_PKEY_free);
  const Data der = private_der(made);
  EXPECT_TRUE(same(private_der(copy), der));
  EXPECT_TRUE(verifies(alone, read_key(alone, der), nullptr, {}, message,
                       sign_message(ours, copy, nullptr, {}, message)));
  EXPECT_FALSE(agree(der, {{"rsa_pss_saltlen", "19"}}, digest));
  EXPECT_FALSE(agree(der, {{"rsa_padding_mode", "pkcs1"}}, digest));
  EXPECT_FALSE(agree(der, {{"digest", "SHA512"}}, random.bytes(64)));
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

TEST_F(Rsa, OtherKeysAndPaddingsStayWithOpenSsl) {
  for (const Options& kind : {Options{{"rsa_keygen_bits", "1024"}}, {{"rsa_keygen_primes", "3"}}})
    EXPECT_TRUE(agree(private_der(generate(ours, "RSA", kind)), {}, digest));
  const auto without_crt = [](OSSL_PARAM* params) {
    for (; params->key != nullptr; ++params) {
      if (std::string_view(params->key).starts_with("rsa-")) params->key = "unknown";
    }
  };
  EXPECT_EQ(sign_digest(ours, changed_key(ours, without_crt), {}, digest),
            sign_digest(alone, their_key, {}, digest));
  EXPECT_EQ(tally.cpu_operations("unsuited_key"), 3U);
  EXPECT_TRUE(agree(rsa_der(), {{"digest", "SHA256"}, {"rsa_padding_mode", "x931"}}, digest));
  EXPECT_EQ(tally.launches(), 0U);
}

// OpenSSL notices its wrong result, and signs again without the CRT.
TEST_F(Rsa, AKeyWithAWrongCrtValueIsLeftToOpenSslOnceFoundOut) {
  const Key damaged = changed_key(ours, [](OSSL_PARAM* params) {
    static_cast<uint8_t*>(OSSL_PARAM_locate(params, OSSL_PKEY_PARAM_RSA_EXPONENT1)->data)[9] ^= 4;
  });
  const auto expected = sign_digest(alone, their_key, {}, digest);
  EXPECT_EQ(sign_digest(ours, damaged, {}, digest), expected);
  EXPECT_EQ(sign_digest(ours, damaged, {}, digest), expected);
  EXPECT_EQ(tally.cpu_operations("unsuited_key"), 1U);
  EXPECT_EQ(tally.faults(), 0U);
}

TEST_F(Rsa, ItsOwnKeysDoAllThatOpenSslsDo) {
  const Key made = generate(ours, "RSA", {{"rsa_keygen_pubexp", "3"}});
  ASSERT_NE(made, nullptr) << openssl_errors();
  EXPECT_STREQ(OSSL_PROVIDER_get0_name(EVP_PKEY_get0_provider(made.get())), "gpucrypt");
  EXPECT_EQ(EVP_PKEY_get_base_id(made.get()), EVP_PKEY_RSA);
  EXPECT_EQ(EVP_PKEY_get_security_bits(made.get()), 112);
  EXPECT_EQ(EVP_PKEY_check(context_for(ours, made).get()), 1);
  const Key reread = read_key(alone, private_der(made));
  EXPECT_EQ(EVP_PKEY_eq(made.get(), reread.get()), 1);
  EXPECT_EQ(EVP_PKEY_eq(made.get(), key.get()), 0);

  Data sealed(256);
  Data opened(256);
  size_t size = 256;
  KeyContext context = context_for(alone, reread);
  EVP_PKEY_encrypt_init(context.get());
  ASSERT_EQ(EVP_PKEY_encrypt(context.get(), sealed.data(), &size, digest.data(), 32), 1);
  context = context_for(ours, made);
  EVP_PKEY_decrypt_init(context.get());
  ASSERT_EQ(EVP_PKEY_decrypt(context.get(), opened.data(), &size, sealed.data(), 256), 1);
  EXPECT_TRUE(same({opened.data(), opened.data() + size}, digest));

  Data secret(256);
  size_t secret_size = size = 256;
  EVP_PKEY_encapsulate_init(context.get(), nullptr);
  EVP_PKEY_CTX_set_kem_op(context.get(), "RSASVE");
  ASSERT_EQ(EVP_PKEY_encapsulate(context.get(), sealed.data(), &size, secret.data(), &secret_size),
            1);
  EVP_PKEY_decapsulate_init(context.get(), nullptr);
  EVP_PKEY_CTX_set_kem_op(context.get(), "RSASVE");
  ASSERT_EQ(EVP_PKEY_decapsulate(context.get(), opened.data(), &size, sealed.data(), 256), 1);
  EXPECT_TRUE(same(opened, secret));
  EXPECT_EQ(tally.launches(), 0U);

  EXPECT_EQ(sign_digest(ours, made, {}, digest), sign_digest(alone, reread, {}, digest));
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

TEST_F(Rsa, WorksWithoutTheDefaultProvider) {
  const Owned<OSSL_LIB_CTX> library(OSSL_LIB_CTX_new(), OSSL_LIB_CTX_free);
  OSSL_PROVIDER_add_builtin(library.get(), "gpucrypt", OSSL_provider_init);
  OSSL_PROVIDER* provider = OSSL_PROVIDER_load(library.get(), "gpucrypt");
  const Outcome outcome = Outcome::of(256, [&](uint8_t* out, size_t* size) {
    const KeyContext context(
        EVP_PKEY_CTX_new_from_pkey(library.get(), read_key(alone, rsa_der()).get(),
                                   "provider=gpucrypt"),
        EVP_PKEY_CTX_free);
    const OSSL_PARAM params[] = {OSSL_PARAM_utf8_string("digest", const_cast<char*>("SHA256"), 6),
                                 OSSL_PARAM_END};
    return EVP_PKEY_sign_init_ex(context.get(), params) == 1 &&
           EVP_PKEY_sign(context.get(), out, size, digest.data(), digest.size()) == 1;
  });
  OSSL_PROVIDER_unload(provider);
  EXPECT_EQ(outcome, sign_digest(alone, their_key, {{"digest", "SHA256"}}, digest));
  EXPECT_EQ(tally.gpu_operations(), 1U);
}

TEST_F(Rsa, HasTheNamedAlgorithms) {
#if OPENSSL_VERSION_PREREQ(3, 4)
  for (const auto& [name, hash] :
       {std::pair{"RSA-SHA256", "SHA256"}, {"RSA-SHA3-384", "SHA3-384"}}) {
    const Owned<EVP_SIGNATURE> algorithm(EVP_SIGNATURE_fetch(ours.get(), name, nullptr),
                                         EVP_SIGNATURE_free);
    const KeyContext context = context_for(ours, key);
    const Outcome outcome = Outcome::of(256, [&](uint8_t* out, size_t* size) {
      return EVP_PKEY_sign_message_init(context.get(), algorithm.get(), nullptr) == 1 &&
             EVP_PKEY_sign_message_update(context.get(), message.data(), 300) == 1 &&
             EVP_PKEY_sign_message_update(context.get(), &message[300], 700) == 1 &&
             EVP_PKEY_sign_message_final(context.get(), out, size) == 1;
    });
    EXPECT_EQ(outcome, sign_message(alone, their_key, hash, {}, message));
  }
  EXPECT_EQ(tally.gpu_operations(), 2U);
#else
  GTEST_SKIP() << "named signature algorithms need OpenSSL 3.4";
#endif
}

// RSA_sign() of a digest of SHA-256.
Outcome sign_with(RSA* rsa, const Data& digest) {
  return Outcome::of(RSA_size(rsa), [&](uint8_t* out, size_t* /*size*/) {
    unsigned size = 0;
    return RSA_sign(NID_sha256, digest.data(), digest.size(), out, &size, rsa);
  });
}

void put_key(const Key& key, RSA* rsa) {
  const RSA* from = EVP_PKEY_get0_RSA(key.get());
  RSA_set0_key(rsa, BN_dup(RSA_get0_n(from)), BN_dup(RSA_get0_e(from)), BN_dup(RSA_get0_d(from)));
  RSA_set0_factors(rsa, BN_dup(RSA_get0_p(from)), BN_dup(RSA_get0_q(from)));
  RSA_set0_crt_params(rsa, BN_dup(RSA_get0_dmp1(from)), BN_dup(RSA_get0_dmq1(from)),
                      BN_dup(RSA_get0_iqmp(from)));
}

TEST_F(Rsa, TheEngineSignsAndLeavesOpenSslItsBlinding) {
  if (engine_of(FrontEnd::engine) == nullptr) GTEST_SKIP() << "this OpenSSL has no ENGINE";
  const Options sha256 = {{"digest", "SHA256"}};
  const Owned<RSA> rsa(RSA_new_method(engine_of(FrontEnd::engine)), RSA_free);
  ASSERT_NE(rsa, nullptr) << openssl_errors();
  put_key(their_key, rsa.get());
  EXPECT_EQ(sign_with(rsa.get(), digest), sign_digest(alone, their_key, sha256, digest));
  EXPECT_EQ(RSA_test_flags(rsa.get(), RSA_FLAG_NO_BLINDING), 0);
  EXPECT_EQ(tally.gpu_operations(), 1U);

  // The object gets another key, and must not go on signing with the first.
  const Key other = generate(alone, "RSA");
  put_key(other, rsa.get());
  EXPECT_EQ(sign_with(rsa.get(), digest), sign_digest(alone, other, sha256, digest));
}

}  // namespace
}  // namespace gpucrypt::test
