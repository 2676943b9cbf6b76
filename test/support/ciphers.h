// Running ciphers through EVP, for comparing our front ends with OpenSSL alone.
#pragma once

#include "test/support/front_ends.h"

namespace gpucrypt::test {

struct Keying {
  std::string name;
  bool encrypt = true;
  Data key;
  Data iv;
  bool padding = false;
};

const gpucrypt_algorithm& algorithm(const std::string& name);
bool has_mode(const std::string& name, std::initializer_list<std::string> modes);
bool has_kernel(const Keying& keying);
Keying random_keying(Random& random, const std::string& name, bool encrypt);

// OpenSSL's cipher, or our CPU path where OpenSSL lacks it. Vectors cover that case.
class Reference {
 public:
  explicit Reference(const std::string& name);
  FrontEnd front_end() const { return front_end_; }

 private:
  With on_cpu_;
  FrontEnd front_end_;
};

CipherHandle keyed(FrontEnd front_end, const Keying& keying);
Data update(const CipherHandle& context, const Data& in);
Data finish(const CipherHandle& context);

// A whole message in one update.
Data crypt(FrontEnd front_end, const Keying& keying, const Data& in);
Data expected(const Keying& keying, const Data& in);
Data expected_sectors(Keying keying, uint64_t first, size_t sector_size, const Data& in);

gpucrypt_status one_shot(const Keying& keying, const void* in, void* out, size_t size,
                         const gpucrypt_order* order = nullptr);

Data& operator+=(Data& data, const Data& more);
Data part(const Data& data, size_t offset, size_t size);

}  // namespace gpucrypt::test
