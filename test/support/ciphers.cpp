#include "test/support/ciphers.h"

namespace gpucrypt::test {

const gpucrypt_algorithm& algorithm(const std::string& name) {
  return *gpucrypt_algorithm_named(name.c_str());
}

bool has_mode(const std::string& name, std::initializer_list<std::string> modes) {
  return std::find(modes.begin(), modes.end(), algorithm(name).mode) != modes.end();
}

bool has_kernel(const Keying& keying) {
  return !has_mode(keying.name, {"ofb"}) &&
         !(keying.encrypt && has_mode(keying.name, {"cbc", "cfb"}));
}

Keying random_keying(Random& random, const std::string& name, bool encrypt) {
  return {name, encrypt, random.bytes(algorithm(name).key_size),
          random.bytes(algorithm(name).iv_size)};
}

Reference::Reference(const std::string& name)
    : on_cpu_({{"ROUTE", "cpu"}}),
      front_end_(cipher_of(FrontEnd::openssl, name) != nullptr ? FrontEnd::openssl
                                                               : FrontEnd::provider) {}

CipherHandle keyed(FrontEnd front_end, const Keying& keying) {
  CipherHandle context = start_cipher(front_end, keying.name, keying.encrypt);
  EXPECT_EQ(EVP_CIPHER_CTX_set_key_length(context.get(), static_cast<int>(keying.key.size())), 1);
  EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, keying.key.data(),
                              keying.iv.empty() ? nullptr : keying.iv.data(), -1),
            1)
      << openssl_errors();
  EVP_CIPHER_CTX_set_padding(context.get(), keying.padding ? 1 : 0);
  return context;
}

Data update(const CipherHandle& context, const Data& in) {
  Data out(in.size() + EVP_MAX_BLOCK_LENGTH);
  int written = 0;
  EXPECT_EQ(
      EVP_CipherUpdate(context.get(), out.data(), &written, in.data(), static_cast<int>(in.size())),
      1)
      << openssl_errors();
  out.resize(written);
  return out;
}

Data finish(const CipherHandle& context) {
  Data out(EVP_MAX_BLOCK_LENGTH);
  int written = 0;
  EXPECT_EQ(EVP_CipherFinal_ex(context.get(), out.data(), &written), 1) << openssl_errors();
  out.resize(written);
  return out;
}

Data crypt(FrontEnd front_end, const Keying& keying, const Data& in) {
  const CipherHandle context = keyed(front_end, keying);
  Data out = update(context, in);
  return out += finish(context);
}

Data expected(const Keying& keying, const Data& in) {
  return crypt(Reference(keying.name).front_end(), keying, in);
}

Data expected_sectors(Keying keying, uint64_t first, size_t sector_size, const Data& in) {
  Data out;
  for (size_t done = 0; done < in.size(); done += sector_size, ++first) {
    keying.iv = Data(16);
    for (size_t i = 0; i < 8; ++i) keying.iv[i] = first >> (8 * i);
    out += crypt(FrontEnd::openssl, keying, part(in, done, sector_size));
  }
  return out;
}

gpucrypt_status one_shot(const Keying& keying, const void* in, void* out, size_t size,
                         const gpucrypt_order* order) {
  return gpucrypt_crypt(keying.name.c_str(), keying.encrypt ? GPUCRYPT_ENCRYPT : GPUCRYPT_DECRYPT,
                        keying.key.data(), keying.key.size(), keying.iv.data(), keying.iv.size(),
                        in, out, size, order);
}

Data& operator+=(Data& data, const Data& more) {
  data.insert(data.end(), more.begin(), more.end());
  return data;
}

Data part(const Data& data, size_t offset, size_t size) {
  return {data.data() + offset, data.data() + offset + size};
}

}  // namespace gpucrypt::test
