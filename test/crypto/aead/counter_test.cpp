// GCM counts in 32 bits, and a nonce of unusual size can start it anywhere.
#include "kernels/aead/field.h"
#include "kernels/aead/ghash.h"
#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

using kernels::Element;
using kernels::Ghash;

Element inverse(const Element& element) {
  // The group has 2^128 - 1 members.
  Element result = Ghash::one();
  Element square = element;
  for (int bit = 1; bit < 128; ++bit) {
    square = Ghash::multiply(square, square);
    result = Ghash::multiply(result, square);
  }
  return result;
}

Data encrypt_block(const Data& key, const Data& block) {
  const CipherHandle context = start_cipher(FrontEnd::openssl, "aes-128-ecb", true);
  EVP_CipherInit_ex(context.get(), nullptr, nullptr, key.data(), nullptr, -1);
  return feed(context, block);
}

// The 16-byte nonce whose first counter block is `counter`.
Data nonce_for(const Data& key, const Data& counter) {
  const Element undo =
      inverse(Ghash::from_unit(kernels::load_unit(encrypt_block(key, Data(16)).data())));
  const Element before_lengths =
      Ghash::add(Ghash::multiply(Ghash::from_unit(kernels::load_unit(counter.data())), undo),
                 Ghash::from_unit(Ghash::lengths(0, 16)));
  Data nonce(16);
  kernels::store_unit(nonce.data(), Ghash::tag(Ghash::multiply(before_lengths, undo), {}));
  return nonce;
}

TEST(GcmCounter, WrapsWithoutACarryOnEveryRoute) {
  Random random("wrap");
  Sample sample{"aes-128-gcm", random.bytes(16), {}, {}, Data(40000)};
  sample.nonce = nonce_for(sample.key, from_hex("0102030405060708090affffffffff00"));
  sample.seal_with_openssl();
  ASSERT_EQ(Data(&sample.ciphertext[255 * 16], &sample.ciphertext[256 * 16]),
            encrypt_block(sample.key, from_hex("0102030405060708090affff00000000")));

  const PlacedItem alone(sample, true, {});
  ASSERT_OK(run_item(alone, true));
  alone.expect_done();

  const PlacedItem first(sample, true, {});
  const PlacedItem second(sample, true, {});
  const gpucrypt_aead_item items[] = {first.item(), second.item()};
  ASSERT_OK(gpucrypt_seal_batch("aes-128-gcm", items, 2, nullptr));
  second.expect_done();

  // The message moves with its first byte, and the CPU does the rest.
  const CipherHandle context = begin(FrontEnd::provider, sample, true);
  Data data = sample.plaintext;
  feed(context, data.data(), data.data(), 1);
  const With settings{{"ROUTE", "cpu"}};
  feed(context, &data[1], &data[1], data.size() - 1);
  EXPECT_TRUE(same(data, sample.ciphertext));
  expect_tag(context, sample, true);
}

}  // namespace
}  // namespace gpucrypt::test
