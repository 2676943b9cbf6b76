// What src/openssl/aead/tag_substitution.h relies on, tried on OpenSSL alone.
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

class TagSubstitution : public testing::TestWithParam<std::string> {
 protected:
  static void turn(const CipherHandle& context, bool encrypt) {
    EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, nullptr, nullptr, encrypt), 1);
  }

  static Data tag_of(const CipherHandle& context) {
    Data tag(16);
    EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, 16, tag.data()), 1);
    return tag;
  }

  static void set_tag(const CipherHandle& context, Data tag) {
    EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_SET_TAG, 16, tag.data()), 1);
  }

  CipherHandle with_aad(bool encrypt) const {
    CipherHandle context = start_cipher(FrontEnd::openssl, GetParam(), encrypt);
    int written = 0;
    EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, noise.data(), &noise[32], -1), 1);
    EXPECT_EQ(EVP_CipherUpdate(context.get(), nullptr, &written, noise.data(), 21), 1);
    return context;
  }

  const Data noise = Random(GetParam()).bytes(44);
  const Data other_tag = part(noise, 1, 16);
};

TEST_P(TagSubstitution, ASealerGivesTheTagThatWasSetWhileItFacedTheOtherWay) {
  const CipherHandle context = with_aad(true);
  finish(context);
  turn(context, false);
  set_tag(context, other_tag);
  turn(context, true);
  EXPECT_TRUE(same(tag_of(context), other_tag));
}

TEST_P(TagSubstitution, AnOpenerShowsItsTagAndKeepsItsMessage) {
  const CipherHandle sealer = with_aad(true);
  finish(sealer);
  const CipherHandle context = with_aad(false);
  set_tag(context, other_tag);
  turn(context, true);
  EXPECT_TRUE(same(tag_of(context), other_tag));
  turn(context, false);
  set_tag(context, tag_of(sealer));
  finish(context);
}

INSTANTIATE_TEST_SUITE_P(Table, TagSubstitution,
                         testing::ValuesIn(names_of_kind(GPUCRYPT_KIND_AEAD)),
                         [](const auto& test) { return identifier(test.param); });

}  // namespace
}  // namespace gpucrypt::test
