// Every variant of the RSA kernels against OpenSSL, on the numbers that strain their carries.
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/rsa/sample_key.h"
#include "src/crypto/signature/rsa/work.h"
#include "src/device/emulated/backend.h"
#include "src/runtime/devices/startup.h"
#include "src/transfer/pipeline.h"
#include "test/crypto/signature/rsa_keys.h"

namespace gpucrypt::test {
namespace {

using kernels::rsa::KeySize;
using kernels::rsa::Variant;

Data bytes_of(const BIGNUM* number, size_t size) {
  Data bytes(size);
  BN_bn2binpad(number, bytes.data(), static_cast<int>(size));
  return bytes;
}

// Its primes are nearly all ones, and its public exponent is long and dense.
OpenSslKey extreme_key(unsigned bits) {
  const std::map<unsigned, std::array<unsigned, 2>> below_power_of_two = {
      {2048, {179, 105}}, {3072, {4977, 3453}}, {4096, {2543, 1557}}};
  const rsa::Number primes[] = {rsa::new_number(), rsa::new_number()};
  for (size_t side = 0; side < 2; ++side) {
    BN_set_bit(primes[side].get(), static_cast<int>(bits / 2));
    BN_sub_word(primes[side].get(), below_power_of_two.at(bits)[side]);
  }
  const rsa::Number exponent = rsa::new_number();
  BN_set_word(exponent.get(), 0xffff'ffff'ffff'ffc5);
  return rsa::key_from_primes(private_library(), primes[0].get(), primes[1].get(), exponent.get());
}

// Requests with alternating keys, and what OpenSSL makes of them.
struct Requests {
  void add(const OpenSslKey& key, const rsa::Key& ours, Data input) {
    expected.push_back(raw_signature(key, input));
    const Data& kept = inputs.emplace_back(std::move(input));
    all.push_back({&ours, kept, {}, signatures.emplace_back(kept.size(), 0xee).data()});
  }

  size_t run(Checker checker, const Variant* variant, bool cpu_may_take_over = false) const {
    const auto work = rsa::make_work(all, checker, variant);
    const auto resources = start_devices();
    return transfer::Pipeline(*resources, *work, {{}, 1, cpu_may_take_over}).finish();
  }

  std::vector<Data> inputs;
  std::vector<Data> signatures;
  std::vector<Data> expected;
  std::vector<SignRequest> all;
};

class RsaVariant : public testing::TestWithParam<std::tuple<const KeySize*, Variant KeySize::*>> {
 protected:
  const KeySize& size = *std::get<0>(GetParam());
  const Variant& variant = size.*std::get<1>(GetParam());
  Random random{variant.sign->name};
};

TEST_P(RsaVariant, SignsAsOpenSslDoesWithMixedKeys) {
  const device::Properties& card = start_devices()->devices.first_usable().properties();
  if (&variant == &size.for_throughput_in_doubles &&
      (card.major > 10 || variant.sign->shared_bytes > card.shared_memory)) {
    GTEST_SKIP() << "this card cannot run the variant in doubles, and never uses it";
  }
  const OpenSslKey keys[] = {rsa::sample_key(size.bits), extreme_key(size.bits)};
  const rsa::Key ours[] = {rsa::Key(keys[0].get()), rsa::Key(keys[1].get())};
  const size_t bytes = size.bits / 8;
  const rsa::Numbers numbers(keys[1].get());
  Data largest = bytes_of(numbers.modulus.get(), bytes);
  largest.back() -= 1;
  Requests requests;
  requests.add(keys[0], ours[0], raw_input(random, bytes));
  requests.add(keys[1], ours[1], largest);
  requests.add(keys[0], ours[0], Data(bytes));
  requests.add(keys[1], ours[1], bytes_of(numbers.primes[0].get(), bytes));
  for (size_t i = 0; i < (on_real_gpu() ? 700 : 1); ++i) {
    requests.add(keys[1 - i % 2], ours[1 - i % 2], raw_input(random, bytes));
  }
  const Tally tally;
  EXPECT_EQ(requests.run(Checker::device, &variant), 0);
  EXPECT_EQ(tally.launches(), 2);
  EXPECT_EQ(requests.signatures, requests.expected);
}

INSTANTIATE_TEST_SUITE_P(
    Kernels, RsaVariant,
    testing::Combine(testing::Values(&kernels::rsa::rsa_2048, &kernels::rsa::rsa_3072,
                                     &kernels::rsa::rsa_4096),
                     testing::Values(&KeySize::for_latency, &KeySize::for_throughput,
                                     &KeySize::for_throughput_in_doubles)),
    [](const auto& test) {
      return (std::get<0>(test.param)->*std::get<1>(test.param)).sign->name;
    });

class RsaCheck : public testing::TestWithParam<Checker> {
 protected:
  RsaCheck() { requests.add(key, ours, raw_input(random, 256)); }

  const With emulated{{"DEVICE", "emulated"}};
  Random random{"check"};
  const OpenSslKey key = rsa::sample_key(2048);
  const rsa::Key ours{key.get()};
  Requests requests;

  // The known answer takes four launches.
  static constexpr const char* corrupt_the_request = "corrupt:5";
};

TEST_P(RsaCheck, WithholdsACorruptSignature) {
  const With faulty({{"FAULT", corrupt_the_request}});
  try {
    requests.run(GetParam(), nullptr);
    ADD_FAILURE() << "nothing was noticed";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("failed its check"), std::string::npos);
  }
  EXPECT_EQ(requests.signatures[0], Data(256, 0xee));
  EXPECT_EQ(try_start_devices(), nullptr);
}

TEST_P(RsaCheck, LeavesACorruptSignatureToTheCpu) {
  const With faulty({{"FAULT", corrupt_the_request}});
  const Tally tally;
  EXPECT_EQ(requests.run(GetParam(), nullptr, true), 256);
  EXPECT_EQ(requests.signatures, requests.expected);
  EXPECT_EQ(tally.faults(), 1);
}

TEST_P(RsaCheck, DoesNotBlameTheDeviceForABadKey) {
  OSSL_PARAM* exported = nullptr;
  ASSERT_EQ(EVP_PKEY_todata(key.get(), EVP_PKEY_KEYPAIR, &exported), 1);
  const Owned<OSSL_PARAM> params(exported, OSSL_PARAM_free);
  static_cast<uint8_t*>(OSSL_PARAM_locate(exported, "rsa-exponent1")->data)[9] ^= 1;
  const rsa::Key damaged(rsa::key_from_params(private_library(), exported).get());
  requests.all[0].key = &damaged;
  const Tally tally;
  requests.add(key, ours, raw_input(random, 256));
  EXPECT_EQ(requests.run(GetParam(), nullptr), 0);
  EXPECT_EQ(requests.signatures, requests.expected);
  EXPECT_EQ(tally.faults(), 0);
  EXPECT_TRUE(ours.suits_gpu());
  EXPECT_FALSE(damaged.suits_gpu());
}

TEST_P(RsaCheck, LeavesNothingOfTheKeyOnTheDevice) {
  EXPECT_EQ(requests.run(GetParam(), nullptr), 0);
  size_t slots = 0;
  for (const auto& allocation : device::emulated::allocations()) {
    if (allocation.size < 128 * kib) continue;
    Data contents(allocation.size);
    EXPECT_OK(gpucrypt_copy(allocation.begin, contents.data(), contents.size(), nullptr));
    EXPECT_TRUE(same(contents, Data(contents.size())));
    ++slots;
  }
  EXPECT_GE(slots, 2);
}

INSTANTIATE_TEST_SUITE_P(Kernels, RsaCheck, testing::Values(Checker::device, Checker::host),
                         [](const auto& test) {
                           return test.param == Checker::device ? "on_device" : "on_host";
                         });

}  // namespace
}  // namespace gpucrypt::test
