// What a hash should give, from code that is not ours.
#pragma once

#include "test/support/ciphers.h"

namespace gpucrypt::test {

inline constexpr size_t kib = 1024;
inline constexpr size_t mib = 1024 * kib;

size_t digest_size(const std::string& hash);
bool is_shake(const std::string& hash);

// OpenSSL's answer; for BLAKE3, that of a plain recursion over the specification's definition.
// A size of 0 asks for the usual one.
Data expected_digest(const std::string& hash, const Data& message, size_t size = 0);
Data expected_hmac(const std::string& hash, const Data& key, const Data& message);

// gpucrypt_digest() between two places.
Data digest_in(const std::string& hash, const Data& message,
               gpucrypt_place from = GPUCRYPT_ORDINARY, gpucrypt_place to = GPUCRYPT_ORDINARY,
               size_t offset = 0);

// A suite that runs for every hash in the table.
class EachHash : public testing::TestWithParam<std::string> {
 protected:
  const std::string& hash = GetParam();
  const char* const name = hash.c_str();
  const size_t size = digest_size(hash);
  const bool is_tree = hash == "blake3";
  Random random{hash + testing::UnitTest::GetInstance()->current_test_info()->name()};
};

#define FOR_EACH_HASH(suite)                                                                    \
  INSTANTIATE_TEST_SUITE_P(Hashes, suite, testing::ValuesIn(names_of_kind(GPUCRYPT_KIND_HASH)), \
                           [](const auto& test) { return identifier(test.param); })

}  // namespace gpucrypt::test
