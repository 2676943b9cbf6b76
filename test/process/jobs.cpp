#include "test/process/jobs.h"

#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

gpucrypt_status in_small_calls(const Data& key, const uint8_t* in, uint8_t* out, size_t size) {
  gpucrypt_cipher* context = nullptr;
  gpucrypt_status status = gpucrypt_cipher_new(&context, "aes-256-ctr", GPUCRYPT_ENCRYPT,
                                               key.data(), 32, &key[32], 16, 0);
  for (size_t done = 0, written = 0; status == GPUCRYPT_OK && done < size; done += written) {
    status = gpucrypt_cipher_update(context, in + done, out + done,
                                    std::min<size_t>(2048, size - done), &written, nullptr);
  }
  gpucrypt_cipher_free(context);
  return status;
}

Keying keying_of(const Job& job) {
  const bool chained = job.kind == Kind::chained_cipher;
  const char* name = chained                  ? "aes-256-cbc"
                     : job.kind == Kind::aead ? "aes-256-gcm"
                                              : "aes-256-ctr";
  return {name, !chained, part(job.key, 0, 32),
          part(job.key, 32, job.kind == Kind::aead ? 12 : 16)};
}

}  // namespace

gpucrypt_status Job::run(const uint8_t* in, uint8_t* out, size_t size, Data& extra) const {
  extra.resize(kind == Kind::aead ? 16 : kind == Kind::hash ? 32 : 0);
  if (kind == Kind::keystream_ahead) return in_small_calls(key, in, out, size);
  if (kind == Kind::hash) return gpucrypt_digest("blake3", in, size, extra.data(), 32, nullptr);
  if (kind != Kind::aead) return one_shot(keying_of(*this), in, out, size);
  const gpucrypt_aead_item item{key.data(), 32,  &key[32], 12,           nullptr, 0,
                                in,         out, size,     extra.data(), 16};
  return gpucrypt_seal("aes-256-gcm", &item, nullptr);
}

Data Job::expected(const Data& in) const {
  Data extra(16);
  Data out = in;
  if (kind == Kind::hash) {
    const With on_cpu({{"ROUTE", "cpu"}});
    EXPECT_OK(run(in.data(), nullptr, in.size(), extra));
    return out += extra;
  }
  const CipherHandle context = keyed(FrontEnd::openssl, keying_of(*this));
  out = update(context, in);
  out += finish(context);
  if (kind != Kind::aead) return out;
  EXPECT_EQ(EVP_CIPHER_CTX_ctrl(context.get(), EVP_CTRL_AEAD_GET_TAG, 16, extra.data()), 1);
  return out += extra;
}

testing::AssertionResult Job::is_right(const Data& in, gpucrypt_place place) const {
  const Placed data(place, in);
  Data extra;
  if (run(data.data(), data.data(), in.size(), extra) != GPUCRYPT_OK) {
    return testing::AssertionFailure() << gpucrypt_last_error();
  }
  Data out = data.read();
  return same(out += extra, expected(in));
}

}  // namespace gpucrypt::test
