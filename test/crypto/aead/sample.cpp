#include "test/crypto/aead/sample.h"

#include <climits>

namespace gpucrypt::test {

bool is_gcm(const std::string& name) { return name.ends_with("gcm"); }

void Sample::seal_with_openssl(size_t tag_size) {
  const CipherHandle context = begin(FrontEnd::openssl, *this, true);
  feed(context, aad.data(), nullptr, aad.size());
  ciphertext = feed(context, plaintext);
  EXPECT_TRUE(try_finish(context));
  tag = tag_of(context, tag_size);
}

Sample plain_sample(const std::string& name, Random& random, size_t size, size_t aad_size) {
  Sample sample{name, random.bytes(gpucrypt_algorithm_named(name.c_str())->key_size),
                random.bytes(12), random.bytes(aad_size), random.bytes(size)};
  sample.seal_with_openssl();
  return sample;
}

Sample varied_sample(const std::string& name, Random& random, size_t size) {
  constexpr size_t aad_scales[] = {0, 40, 700, 9000};
  constexpr size_t tag_sizes[] = {4, 8, 12, 13, 14, 15, 16, 16};
  const bool odd_nonce = is_gcm(name) && random.chance(50);
  Sample sample{name, random.bytes(gpucrypt_algorithm_named(name.c_str())->key_size),
                random.bytes(odd_nonce ? random.between(1, 128) : 12),
                random.bytes(random.between(0, aad_scales[random.between(0, 3)])),
                random.bytes(size)};
  sample.seal_with_openssl(is_gcm(name) ? tag_sizes[random.between(0, 7)] : 16);
  return sample;
}

std::vector<std::pair<Sample, bool>> published_samples(const std::string& name) {
  std::vector<std::pair<Sample, bool>> samples;
  for (auto& row : vectors("ciphers/" + name)) {
    samples.emplace_back(
        Sample{name, from_hex(row["key"]), from_hex(row["iv"]), from_hex(row["aad"]),
               from_hex(row["plaintext"]), from_hex(row["ciphertext"]), from_hex(row["tag"])},
        row["result"] == "reject");
  }
  return samples;
}

int control(const CipherHandle& context, int command, int number, const void* pointer) {
  return EVP_CIPHER_CTX_ctrl(context.get(), command, number, const_cast<void*>(pointer));
}

CipherHandle begin(FrontEnd front_end, const Sample& sample, bool sealing) {
  CipherHandle context = start_cipher(front_end, sample.name, sealing);
  EXPECT_EQ(control(context, EVP_CTRL_AEAD_SET_IVLEN, sample.nonce.size(), nullptr), 1);
  EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, sample.key.data(),
                              sample.nonce.data(), -1),
            1)
      << openssl_errors();
  return context;
}

void feed(const CipherHandle& context, const uint8_t* in, uint8_t* out, size_t size) {
  // To an engine, a null input is the end of the message.
  if (in == nullptr) return;
  size_t done = 0;
  do {
    const int part = static_cast<int>(std::min<size_t>(size - done, INT_MAX));
    uint8_t* to = out == nullptr ? nullptr : out + done;
    int written = 0;
    ASSERT_EQ(EVP_CipherUpdate(context.get(), to, &written, in + done, part), 1)
        << openssl_errors();
    ASSERT_EQ(written, part);
    done += part;
  } while (done < size);
}

Data feed(const CipherHandle& context, const Data& in) {
  Data out(in.size());
  feed(context, in.data(), out.data(), in.size());
  return out;
}

bool try_finish(const CipherHandle& context) {
  uint8_t nothing = 0;
  int written = 0;
  const bool finished = EVP_CipherFinal_ex(context.get(), &nothing, &written) == 1;
  EXPECT_EQ(written, 0);
  return finished;
}

Data tag_of(const CipherHandle& context, size_t size) {
  Data tag(size);
  EXPECT_EQ(control(context, EVP_CTRL_AEAD_GET_TAG, size, tag.data()), 1) << openssl_errors();
  return tag;
}

void expect_tag(const CipherHandle& context, const Sample& sample, bool sealing) {
  if (!sealing) {
    EXPECT_EQ(control(context, EVP_CTRL_AEAD_SET_TAG, sample.tag.size(), sample.tag.data()), 1);
  }
  EXPECT_TRUE(try_finish(context)) << openssl_errors();
  if (sealing) {
    EXPECT_TRUE(same(tag_of(context, sample.tag.size()), sample.tag));
  }
}

Layout Layout::any(Random& random) {
  const auto place = [&] { return places[random.between(0, 2)]; };
  return {place(), place(),           place(),
          place(), random.chance(30), random.chance(50) ? 0 : random.between(1, 15)};
}

PlacedItem::PlacedItem(Sample sample, bool sealing, const Layout& layout)
    : sample_(std::move(sample)),
      sealing_(sealing),
      layout_(layout),
      key_(layout.key_and_nonce, sample_.key, layout.offset),
      nonce_(layout.key_and_nonce, sample_.nonce, layout.offset),
      aad_(layout.aad_and_tag, sample_.aad, layout.offset),
      in_(layout.in, sample_.in(sealing), layout.offset),
      out_(layout.out, Data(layout.in_place ? 0 : in_.size(), 0xee), layout.offset / 2),
      tag_(layout.aad_and_tag, sealing ? Data(sample_.tag.size()) : sample_.tag, layout.offset) {}

gpucrypt_aead_item PlacedItem::item() const {
  return {key_.data(), key_.size(), nonce_.data(), nonce_.size(),
          aad_.data(), aad_.size(), in_.data(),    (layout_.in_place ? in_ : out_).data(),
          in_.size(),  tag_.data(), tag_.size()};
}

void PlacedItem::expect_done() const {
  EXPECT_TRUE(same(output(), sample_.out(sealing_)));
  EXPECT_TRUE(same(tag_.read(), sample_.tag)) << "the tag of " << in_.size() << " bytes";
}

void PlacedItem::expect_cleared() const { EXPECT_TRUE(same(output(), Data(in_.size()))); }

gpucrypt_status run_item(const PlacedItem& placed, bool sealing, const gpucrypt_order* order,
                         uint8_t* verdict) {
  const gpucrypt_aead_item item = placed.item();
  const char* name = placed.sample().name.c_str();
  return sealing ? gpucrypt_seal(name, &item, order) : gpucrypt_open(name, &item, verdict, order);
}

AeadTest::AeadTest() : random(testing::UnitTest::GetInstance()->current_test_info()->name()) {}

}  // namespace gpucrypt::test
