#include "src/crypto/aead/known_answer.h"

#include "src/transfer/self_test.h"

namespace gpucrypt {

AeadSample::AeadSample(const Algorithm& algorithm, size_t size)
    : key_(transfer::sample_bytes(algorithm.key_size)),
      plaintext_(transfer::sample_bytes(size)),
      sealed_(size, unwritten),
      opened_(sealed_),
      rejected_(sealed_),
      tag_(full_tag_size, unwritten) {}

gpucrypt_aead_item AeadSample::item(const Data& in, Data& out, Data& tag) const {
  return {.key = key_.data(),
          .key_size = key_.size(),
          .nonce = &plaintext_[1],
          .nonce_size = usual_nonce_size,
          .aad = &plaintext_[2],
          .aad_size = 21,
          .in = in.data(),
          .out = out.data(),
          .size = in.size(),
          .tag = tag.data(),
          .tag_size = tag.size()};
}

gpucrypt_aead_item AeadSample::sealing() { return item(plaintext_, sealed_, tag_); }
gpucrypt_aead_item AeadSample::opening() { return item(sealed_, opened_, tag_); }

gpucrypt_aead_item AeadSample::opening_with_wrong_tag() {
  wrong_tag_ = tag_;
  wrong_tag_.back() ^= 0x80;
  return item(sealed_, rejected_, wrong_tag_);
}

void AeadSample::append_outputs(Data& to) const {
  for (const Data* output : {&sealed_, &tag_, &opened_, &rejected_})
    to.insert(to.end(), output->begin(), output->end());
}

}  // namespace gpucrypt
