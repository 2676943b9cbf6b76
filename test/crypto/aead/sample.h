// Messages that OpenSSL has sealed, and ways to give them to gpucrypt.
#pragma once

#include "test/support/front_ends.h"

namespace gpucrypt::test {

struct Sample {
  std::string name;
  Data key;
  Data nonce;
  Data aad;
  Data plaintext;
  Data ciphertext = {};
  Data tag = {};

  const Data& in(bool sealing) const { return sealing ? plaintext : ciphertext; }
  const Data& out(bool sealing) const { return sealing ? ciphertext : plaintext; }

  // Fills in the ciphertext and the tag.
  void seal_with_openssl(size_t tag_size = 16);
};

bool is_gcm(const std::string& name);

// With a nonce of 12 bytes and a tag of 16.
Sample plain_sample(const std::string& name, Random& random, size_t size, size_t aad_size = 13);

// With AAD, a nonce and a tag of any size that the AEAD takes.
Sample varied_sample(const std::string& name, Random& random, size_t size);

// The outside set's rows; one that must be rejected has no plaintext, and `true` beside it.
std::vector<std::pair<Sample, bool>> published_samples(const std::string& name);

// ---- Through EVP. Each fails the test if OpenSSL refuses. ----

int control(const CipherHandle& context, int command, int number, const void* pointer);
CipherHandle begin(FrontEnd front_end, const Sample& sample, bool sealing);

// A null `out` means AAD.
void feed(const CipherHandle& context, const uint8_t* in, uint8_t* out, size_t size);
Data feed(const CipherHandle& context, const Data& in);
bool try_finish(const CipherHandle& context);
Data tag_of(const CipherHandle& context, size_t size = 16);

// Ends a message, and checks its tag either way.
void expect_tag(const CipherHandle& context, const Sample& sample, bool sealing);

// ---- Through the C API. ----

struct Layout {
  gpucrypt_place in = GPUCRYPT_ORDINARY;
  gpucrypt_place out = GPUCRYPT_ORDINARY;
  gpucrypt_place aad_and_tag = GPUCRYPT_ORDINARY;
  gpucrypt_place key_and_nonce = GPUCRYPT_ORDINARY;
  bool in_place = false;
  size_t offset = 0;

  static Layout all_in(gpucrypt_place place) { return {place, place, place}; }
  static Layout any(Random& random);
};

// A sample's buffers, ready to be sealed or opened.
class PlacedItem {
 public:
  PlacedItem(Sample sample, bool sealing, const Layout& layout);

  gpucrypt_aead_item item() const;
  const Sample& sample() const { return sample_; }
  Data output() const { return (layout_.in_place ? in_ : out_).read(); }
  void expect_done() const;
  void expect_cleared() const;

 private:
  Sample sample_;
  bool sealing_;
  Layout layout_;
  Placed key_;
  Placed nonce_;
  Placed aad_;
  Placed in_;
  Placed out_;
  Placed tag_;
};

// gpucrypt_seal() or gpucrypt_open().
gpucrypt_status run_item(const PlacedItem& placed, bool sealing,
                         const gpucrypt_order* order = nullptr, uint8_t* verdict = nullptr);

// A test of every AEAD in the table, with a seed of its own.
class AeadTest : public testing::TestWithParam<std::string> {
 protected:
  AeadTest();

  const std::string name = GetParam();
  Random random;
};

#define FOR_EVERY_AEAD(suite)                                                                  \
  INSTANTIATE_TEST_SUITE_P(Every, suite, testing::ValuesIn(names_of_kind(GPUCRYPT_KIND_AEAD)), \
                           [](const auto& named) { return identifier(named.param); })

// For what does not depend on the cipher: one AEAD of each mode.
#define FOR_BOTH_MODES(suite)                                                                \
  INSTANTIATE_TEST_SUITE_P(Both, suite, testing::Values("aes-256-gcm", "chacha20-poly1305"), \
                           [](const auto& named) { return identifier(named.param); })

}  // namespace gpucrypt::test
