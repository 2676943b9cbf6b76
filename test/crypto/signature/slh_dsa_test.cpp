// SLH-DSA gives OpenSSL's bytes on every route, and releases nothing that was computed wrongly.
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/x509.h>

#include <numeric>

#include "src/base/owned.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/batch.h"
#include "src/crypto/signature/import/key_types.h"
#include "src/crypto/signature/slh_dsa/job.h"
#include "src/crypto/signature/slh_dsa/key.h"
#include "src/device/emulated/backend.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "test/crypto/signature/slh_dsa_stored.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {

void PrintTo(const StoredSignature& stored, std::ostream* out) { *out << stored.name; }

namespace {

using KeyHandle = std::shared_ptr<const SigningKey>;

Data bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

Data sha256_of(const Data& data) {
  Data digest(32);
  EXPECT_EQ(EVP_Digest(data.data(), data.size(), digest.data(), nullptr, EVP_sha256(), nullptr), 1);
  return digest;
}

uint64_t cpu_operations(const SignatureAlgorithm& algorithm) {
  const auto counts = signature_counts(algorithm).on_cpu;
  return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

template <class Call>
std::string refusal_of(const Call& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no refusal";
}

// One parameter set, with the key and the message of slh_dsa_stored.h.
class SlhDsa : public testing::TestWithParam<StoredSignature> {
 protected:
  SlhDsa() { std::iota(seed.begin(), seed.end(), 0); }

  Data private_key() const {
    Data bytes = seed;
    const Data root = from_hex(GetParam().root);
    bytes.insert(bytes.end(), root.begin(), root.end());
    return bytes;
  }

  KeyHandle key() const { return slh_dsa::make_key(algorithm, private_key()); }

  Data generated_key() const {
    const SecretBytes bytes = slh_dsa::generate_key(algorithm, seed);
    return {bytes.begin(), bytes.end()};
  }

  static Data sign(const KeyHandle& key, const Data& message, const SignOptions& options) {
    Data signature(key->signature_size());
    const SignItem item = {key.get(), message, signature.data()};
    sign_batch({&item, 1}, options);
    return signature;
  }

  static Data sign_on_threads(const KeyHandle& key, const EncodedMessage& encoded,
                              unsigned threads) {
    Data signature(key->signature_size());
    key->sign_on_threads({key.get(), encoded.input, encoded.randomness, signature.data()}, threads);
    return signature;
  }

  static bool is_stored(const Data& signature) {
    return sha256_of(signature) == from_hex(GetParam().signature_digest);
  }

  uint64_t new_on_gpu() const { return signature_counts(algorithm).on_gpu - gpu_before_; }
  uint64_t new_on_cpu() const { return cpu_operations(algorithm) - cpu_before_; }

  // Null where OpenSSL has no SLH-DSA.
  Owned<EVP_PKEY> openssl_key() {
    const Owned<EVP_PKEY_CTX> generator(
        EVP_PKEY_CTX_new_from_name(private_library(), algorithm.name, nullptr), EVP_PKEY_CTX_free);
    ERR_clear_error();
    EVP_PKEY* made = nullptr;
    if (generator != nullptr) {
      const OSSL_PARAM from_seed[] = {
          OSSL_PARAM_construct_octet_string("seed", seed.data(), seed.size()),
          OSSL_PARAM_construct_end()};
      EXPECT_EQ(EVP_PKEY_keygen_init(generator.get()), 1);
      EXPECT_EQ(EVP_PKEY_CTX_set_params(generator.get(), from_seed), 1);
      EXPECT_EQ(EVP_PKEY_generate(generator.get(), &made), 1);
    }
    return {made, EVP_PKEY_free};
  }

  // Deterministic, unless there is `entropy`.
  Data openssl_sign(EVP_PKEY* key, const Data& text, Data entropy = {}) {
    int deterministic = 1;
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_octet_string("context-string", context.data(), context.size()),
        entropy.empty()
            ? OSSL_PARAM_construct_int("deterministic", &deterministic)
            : OSSL_PARAM_construct_octet_string("test-entropy", entropy.data(), entropy.size()),
        OSSL_PARAM_construct_end()};
    const Owned<EVP_MD_CTX> signer(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    Data signature(EVP_PKEY_get_size(key));
    size_t size = signature.size();
    EXPECT_EQ(EVP_DigestSignInit_ex(signer.get(), nullptr, nullptr, private_library(), nullptr, key,
                                    parameters),
              1);
    EXPECT_EQ(EVP_DigestSign(signer.get(), signature.data(), &size, text.data(), text.size()), 1);
    return signature;
  }

  bool openssl_verifies(EVP_PKEY* key, const Data& signature) {
    const OSSL_PARAM parameters[] = {
        OSSL_PARAM_construct_octet_string("context-string", context.data(), context.size()),
        OSSL_PARAM_construct_end()};
    const Owned<EVP_MD_CTX> verifier(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    return EVP_DigestVerifyInit_ex(verifier.get(), nullptr, nullptr, private_library(), nullptr,
                                   key, parameters) == 1 &&
           EVP_DigestVerify(verifier.get(), signature.data(), signature.size(), message.data(),
                            message.size()) == 1;
  }

  const With enabled{{"SIGNATURES", "slh-dsa"}};
  const SignatureAlgorithm& algorithm = *find_signature_algorithm(GetParam().name);
  const size_t node_size = slh_dsa::node_size(algorithm);
  Data seed = Data(3 * node_size);
  const Data message = bytes_of("a message");
  Data context = bytes_of("context");
  const SignOptions deterministic = {.context = context, .deterministic = true};
  Random random{GetParam().name};

 private:
  uint64_t gpu_before_ = signature_counts(algorithm).on_gpu;
  uint64_t cpu_before_ = cpu_operations(algorithm);
};

#define OPENSSL_KEY_OR_SKIP(name)             \
  const Owned<EVP_PKEY> name = openssl_key(); \
  if ((name) == nullptr) GTEST_SKIP() << "this OpenSSL has no SLH-DSA"

// ---- All twelve sets ----

TEST_P(SlhDsa, TheDeviceMakesTheStoredKeyAndSignature) {
  EXPECT_TRUE(same(generated_key(), private_key()));
  EXPECT_TRUE(is_stored(sign(key(), message, deterministic)));
  EXPECT_EQ(new_on_gpu(), 2U);
  EXPECT_EQ(new_on_cpu(), 0U);
}

TEST_P(SlhDsa, OpenSslMakesTheStoredKeyAndSignature) {
  OPENSSL_KEY_OR_SKIP(theirs);
  Data bytes(4 * node_size);
  ASSERT_EQ(EVP_PKEY_get_octet_string_param(theirs.get(), OSSL_PKEY_PARAM_PRIV_KEY, bytes.data(),
                                            bytes.size(), nullptr),
            1);
  EXPECT_TRUE(same(bytes, private_key()));
  EXPECT_TRUE(is_stored(openssl_sign(theirs.get(), message)));
  EXPECT_EQ(&make_signing_key(theirs.get())->algorithm(), &algorithm);
}

TEST_P(SlhDsa, TheCpuMakesTheStoredKey) {
  const With settings{{"ROUTE", "cpu"}};
  EXPECT_TRUE(same(generated_key(), private_key()));
  EXPECT_EQ(new_on_cpu(), 1U);
  EXPECT_EQ(new_on_gpu(), 0U);
}

// ---- The sets that are quick to emulate, or all of them on a GPU ----

using QuickSlhDsa = SlhDsa;

TEST_P(QuickSlhDsa, ThreadsMakeTheStoredSignature) {
  const KeyHandle ours = key();
  EXPECT_TRUE(is_stored(sign_on_threads(ours, ours->encode(message, deterministic), 16)));
}

TEST_P(QuickSlhDsa, HedgedSignaturesDifferAndVerify) {
  OPENSSL_KEY_OR_SKIP(theirs);
  const KeyHandle ours = make_signing_key(theirs.get());
  const Data first = sign(ours, message, {.context = context});
  const Data second = sign(ours, message, {.context = context});
  EXPECT_NE(first, second);
  EXPECT_TRUE(openssl_verifies(theirs.get(), first));
  EXPECT_TRUE(openssl_verifies(theirs.get(), second));
  EXPECT_EQ(new_on_gpu(), 2U);
}

// ---- One set of each family ----

using FastSlhDsa = SlhDsa;

TEST_P(FastSlhDsa, TheSameRandomnessGivesOpenSslsBytes) {
  OPENSSL_KEY_OR_SKIP(theirs);
  const KeyHandle ours = make_signing_key(theirs.get());
  for (const size_t size : {size_t{0}, size_t{1000}, slh_dsa::long_message}) {
    SCOPED_TRACE(size);
    const Data text = random.bytes(size);
    context = random.bytes(size == 0 ? 255 : 1);
    const EncodedMessage encoded = ours->encode(text, {.context = context});
    ASSERT_EQ(encoded.randomness.size(), node_size);
    const Data expected =
        openssl_sign(theirs.get(), text, {encoded.randomness.begin(), encoded.randomness.end()});
    EXPECT_TRUE(same(sign_on_threads(ours, encoded, 1), expected));
    EXPECT_TRUE(same(sign_on_threads(ours, encoded, 3), expected));
  }
}

TEST_P(FastSlhDsa, AKeyFileSignsThroughTheCApi) {
  OPENSSL_KEY_OR_SKIP(theirs);
  Data file(i2d_PrivateKey(theirs.get(), nullptr));
  uint8_t* end = file.data();
  ASSERT_GT(i2d_PrivateKey(theirs.get(), &end), 0);
  gpucrypt_signing_key* made = nullptr;
  ASSERT_OK(gpucrypt_signing_key_new(&made, file.data(), file.size(), nullptr));
  const Owned<gpucrypt_signing_key> ours(made, gpucrypt_signing_key_free);
  EXPECT_STREQ(gpucrypt_signing_key_algorithm(made), algorithm.name);
  const gpucrypt_sign_options options = {nullptr, GPUCRYPT_SIGN_DETERMINISTIC, 0, context.data(),
                                         context.size()};
  for (const char* route : {"gpu", "cpu"}) {
    const With settings{{"ROUTE", route}};
    Data signature(gpucrypt_signature_size(made));
    const gpucrypt_sign_item item = {made, message.data(), message.size(), signature.data(),
                                     signature.size()};
    ASSERT_OK(gpucrypt_sign_batch(&item, 1, &options));
    EXPECT_TRUE(is_stored(signature));
  }
  EXPECT_EQ(new_on_gpu(), 1U);
  EXPECT_EQ(new_on_cpu(), 1U);
}

TEST_P(FastSlhDsa, APublicKeyIsRefused) {
  OPENSSL_KEY_OR_SKIP(theirs);
  const Data bytes = private_key();
  const Owned<EVP_PKEY> public_key(
      EVP_PKEY_new_raw_public_key_ex(private_library(), algorithm.name, nullptr,
                                     &bytes[2 * node_size], 2 * node_size),
      EVP_PKEY_free);
  ASSERT_NE(public_key, nullptr);
  EXPECT_EQ(refusal_of([&] { make_signing_key(public_key.get()); }),
            "this is a public key, and signing needs the private one");
}

// ---- What is the same for every set ----

using AnySlhDsa = SlhDsa;

TEST_P(AnySlhDsa, ABatchOfSeveralKeysAndTasksMatchesTheCpu) {
  const KeyHandle keys[] = {key(), slh_dsa::make_key(algorithm, random.bytes(4 * node_size))};
  const size_t count = on_real_gpu() ? 100 : 9;
  std::vector<Data> messages;
  std::vector<Data> signatures(count, Data(keys[0]->signature_size()));
  std::vector<SignItem> items;
  for (size_t i = 0; i < count; ++i) messages.push_back(random.bytes(17 * i));
  for (size_t i = 0; i < count; ++i) {
    items.push_back({keys[i % 2].get(), messages[i], signatures[i].data()});
  }
  const Tally tally;
  sign_batch(items, deterministic);
  EXPECT_EQ(new_on_gpu(), count);
  EXPECT_GT(tally.launches(), std::size(kernels::slh_dsa::stages));
  for (size_t i = 0; i < count; ++i) {
    const EncodedMessage encoded = keys[i % 2]->encode(messages[i], deterministic);
    EXPECT_TRUE(same(signatures[i], sign_on_threads(keys[i % 2], encoded, 16))) << i;
  }
}

TEST_P(AnySlhDsa, EveryTransferMethodSigns) {
  for (const char* method : transfer_methods) {
    const With settings{{"TRANSFER", method}};
    EXPECT_TRUE(is_stored(sign(key(), message, deterministic))) << method;
  }
  EXPECT_EQ(new_on_gpu(), std::size(transfer_methods));
}

TEST_P(AnySlhDsa, NothingStaysInTheSlots) {
  const With settings{{"DEVICE", "emulated"}};
  EXPECT_TRUE(is_stored(sign(key(), message, deterministic)));
  size_t slots = 0;
  for (const auto& allocation : device::emulated::allocations()) {
    if (allocation.size < 128 * kib) continue;
    Data contents(allocation.size);
    ASSERT_OK(gpucrypt_copy(allocation.begin, contents.data(), contents.size(), nullptr));
    EXPECT_TRUE(same(contents, Data(contents.size())));
    ++slots;
  }
  EXPECT_GE(slots, 2U);
}

// Four launches are the known-answer check. After each of the next three, a stage's results are
// spoiled in one pass. After the last, only the outputs matter.
TEST_P(AnySlhDsa, AFaultInAnyStageReleasesNothing) {
  const KeyHandle ours = key();
  for (const char* fault : {"corrupt:1", "corrupt:5", "corrupt:6", "corrupt:7"}) {
    SCOPED_TRACE(fault);
    const With settings{{"DEVICE", "emulated"}, {"FAULT", fault}};
    Data signature(ours->signature_size());
    const SignItem item = {ours.get(), message, signature.data()};
    EXPECT_EQ(refusal_of([&] {
                sign_batch({&item, 1}, deterministic);
              }),
              "the GPU failed: two computations of the same SLH-DSA result differ");
    EXPECT_TRUE(same(signature, Data(signature.size())));
  }
  EXPECT_EQ(new_on_gpu(), 0U);
}

TEST_P(AnySlhDsa, TheCpuTakesOverAfterAFault) {
  for (const bool signs : {true, false}) {
    const With settings{{"DEVICE", "emulated"}, {"ROUTE", "auto"}, {"FAULT", "corrupt:6"}};
    ASSERT_OK(gpucrypt_start());
    const Tally tally;
    EXPECT_TRUE(signs ? is_stored(sign(key(), message, deterministic))
                      : generated_key() == private_key());
    EXPECT_EQ(tally.faults(), 1U);
  }
  EXPECT_EQ(new_on_cpu(), 2U);
  EXPECT_EQ(new_on_gpu(), 0U);
}

TEST_P(AnySlhDsa, OneWrongBitAnywhereStopsTheRelease) {
  const slh_dsa::Parameters& parameters = slh_dsa::parameters_of(algorithm);
  const slh_dsa::PrivateKey secret(parameters, private_key());
  Data signature(parameters.signature_size());
  const slh_dsa::Job job(parameters, secret, message, {}, signature.data());
  const std::vector<uint32_t> first(parameters.shape.output_words(), 0x01020304);
  std::vector<uint32_t> second = first;
  for (size_t i = 0; i < first.size(); ++i) {
    second[i] ^= 1U << i % 32;
    ASSERT_FALSE(job.release(first.data(), second.data())) << i;
    second[i] = first[i];
  }
  EXPECT_TRUE(same(signature, Data(signature.size())));
  EXPECT_TRUE(job.release(first.data(), second.data()));
}

TEST_P(AnySlhDsa, MakingAKeyUsesADeviceButStartsNone) {
  const With settings{{"DEVICE", "emulated:2"}, {"ROUTE", "auto"}};
  EXPECT_TRUE(same(generated_key(), private_key()));
  EXPECT_EQ(new_on_cpu(), 1U);
  EXPECT_EQ(device_state(), DeviceState::idle);
  ASSERT_OK(gpucrypt_start());
  EXPECT_TRUE(same(generated_key(), private_key()));
  EXPECT_EQ(new_on_gpu(), 1U);
}

TEST_P(AnySlhDsa, MessagesAreEncodedAsTheStandardSays) {
  const auto encoded = [&](const Data& text, const SignOptions& options) {
    const SecretBytes input = key()->encode(text, options).input;
    return Data(input.begin(), input.end());
  };
  const Data two = {0xaa, 0xbb};
  EXPECT_TRUE(same(encoded({}, {}), from_hex("0000")));
  EXPECT_TRUE(same(encoded({1, 2, 3}, {.context = two}), from_hex("0002aabb010203")));
  for (const auto& [name, last_arc, size] : {std::tuple{"SHA256", 0x01, 32},
                                             {"SHA512", 0x03, 64},
                                             {"SHA3-384", 0x09, 48},
                                             {"SHAKE128", 0x0b, 32},
                                             {"SHAKE256", 0x0c, 64}}) {
    const Owned<EVP_MD> hash(EVP_MD_fetch(private_library(), name, nullptr), EVP_MD_free);
    const Data digest = random.bytes(size);
    Data expected = from_hex("0102aabb06096086480165030402");
    expected.push_back(last_arc);
    expected.insert(expected.end(), digest.begin(), digest.end());
    EXPECT_TRUE(same(encoded(digest, {.digest = hash.get(), .context = two}), expected)) << name;
  }
}

TEST_P(AnySlhDsa, BadInputIsRefusedWithItsCause) {
  const KeyHandle ours = key();
  const auto refusal = [&](size_t size, const SignOptions& options) {
    return refusal_of([&] { ours->encode(Data(size), options); });
  };
  const Data long_context(256);
  EXPECT_EQ(refusal(1, {.context = long_context}), "a context has at most 255 bytes, not 256");
  EXPECT_EQ(refusal(1, {.pss = true}), "PSS and its salt are for RSA, and this key is SLH-DSA's");
  EXPECT_EQ(refusal(31, {.digest = EVP_sha256()}), "a sha256 digest has 32 bytes, not 31");
  EXPECT_EQ(refusal(20, {.digest = EVP_sha1()}),
            "SLH-DSA signs digests of SHA-2, SHA-3 and SHAKE, but not of SHA1");
  EXPECT_EQ(refusal_of([&] {
              sign_on_threads(ours, {SecretBytes(2), SecretBytes(15)}, 2);
            }),
            "this key hedges a signature with 16 random bytes, not 15");
  EXPECT_EQ(refusal_of([&] { slh_dsa::make_key(algorithm, Data(200)); }),
            "a private key of slh-dsa-sha2-128f has 64 bytes, not 200");
  EXPECT_EQ(refusal_of([&] { slh_dsa::generate_key(algorithm, Data(47)); }),
            "a seed of slh-dsa-sha2-128f has 48 bytes, not 47");
}

// The sets whose names end in one of these ways.
auto sets(std::initializer_list<std::string_view> endings) {
  std::vector<StoredSignature> found;
  for (const StoredSignature& stored : stored_signatures) {
    const auto is_ending = [&](auto ending) { return std::string(stored.name).ends_with(ending); };
    if (std::ranges::any_of(endings, is_ending)) found.push_back(stored);
  }
  return testing::ValuesIn(found);
}

std::string set_name(const testing::TestParamInfo<StoredSignature>& test) {
  return identifier(test.param.name);
}

INSTANTIATE_TEST_SUITE_P(Sets, SlhDsa, sets({""}), set_name);
INSTANTIATE_TEST_SUITE_P(Sets, QuickSlhDsa, on_real_gpu() ? sets({""}) : sets({"f", "sha2-128s"}),
                         set_name);
INSTANTIATE_TEST_SUITE_P(Sets, FastSlhDsa, sets({"sha2-192f", "shake-128f"}), set_name);
INSTANTIATE_TEST_SUITE_P(Sets, AnySlhDsa, sets({"sha2-128f"}), set_name);

}  // namespace
}  // namespace gpucrypt::test
