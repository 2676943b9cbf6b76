// What gpucrypt_age.h promises beyond what the command uses.
#include <gmock/gmock.h>
#include <gpucrypt_age.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

namespace {

using Bytes = std::vector<uint8_t>;
using testing::HasSubstr;

constexpr size_t chunk = GPUCRYPT_AGE_CHUNK_SIZE;
constexpr size_t tag = GPUCRYPT_AGE_TAG_SIZE;
constexpr size_t sealed_chunk = GPUCRYPT_AGE_SEALED_CHUNK_SIZE;

class Age : public testing::Test {
 protected:
  void SetUp() override {
    const char* device = std::getenv("GPUCRYPT_TEST_DEVICE");
    ASSERT_EQ(gpucrypt_set("DEVICE", device != nullptr ? device : "emulated"), GPUCRYPT_OK);
    ASSERT_EQ(gpucrypt_set("ROUTE", "gpu"), GPUCRYPT_OK);
    std::array<char, GPUCRYPT_AGE_KEY_TEXT_SIZE> identity{};
    ASSERT_EQ(gpucrypt_age_keygen(identity.data()), GPUCRYPT_OK);
    ASSERT_EQ(gpucrypt_age_keys_new(&keys), GPUCRYPT_OK);
    ASSERT_EQ(add(GPUCRYPT_AGE_IDENTITIES, identity.data()), GPUCRYPT_OK);
    ASSERT_EQ(gpucrypt_age_create(&writing, keys, &header, &header_size), GPUCRYPT_OK);
    ASSERT_EQ(gpucrypt_age_unlock(&reading, keys, header, header_size), GPUCRYPT_OK);
    for (size_t i = 0; i < plain.size(); ++i) plain[i] = 1 + i % 251;
    ASSERT_EQ(gpucrypt_age_seal(writing, 0, 1, plain.data(), sealed.data(), plain.size(), nullptr),
              GPUCRYPT_OK);
  }

  void TearDown() override {
    gpucrypt_age_free(reading);
    gpucrypt_age_free(writing);
    gpucrypt_age_keys_free(keys);
  }

  gpucrypt_status add(gpucrypt_age_key_kind kind, const std::string& text) const {
    return gpucrypt_age_keys_add(keys, kind, text.data(), text.size());
  }

  std::string recipients() const {
    char* text = nullptr;
    EXPECT_EQ(gpucrypt_age_keys_recipients(keys, &text), GPUCRYPT_OK);
    return std::unique_ptr<char, void (*)(char*)>(text, gpucrypt_free_text).get();
  }

  gpucrypt_age_keys* keys = nullptr;
  gpucrypt_age* writing = nullptr;
  gpucrypt_age* reading = nullptr;
  const void* header = nullptr;
  size_t header_size = 0;
  Bytes plain = Bytes(3 * chunk + 7);
  Bytes sealed = Bytes(plain.size() + 4 * tag);
  Bytes opened = Bytes(plain.size(), 0xee);
  size_t verified = 1;
};

TEST_F(Age, RunsOpenInAnyOrder) {
  ASSERT_EQ(gpucrypt_age_open(reading, 2, 1, &sealed[2 * sealed_chunk], &opened[2 * chunk],
                              sealed.size() - 2 * sealed_chunk, &verified, nullptr),
            GPUCRYPT_OK);
  EXPECT_EQ(verified, chunk + 7);
  ASSERT_EQ(gpucrypt_age_open(reading, 0, 0, sealed.data(), opened.data(), 2 * sealed_chunk,
                              &verified, nullptr),
            GPUCRYPT_OK);
  EXPECT_TRUE(opened == plain);
}

TEST_F(Age, EveryByteOfAChunkNumberCounts) {
  for (int byte = 0; byte < 8; ++byte) {
    const uint64_t number = uint64_t{0x80} << (8 * byte);
    ASSERT_EQ(gpucrypt_age_seal(writing, number, 1, plain.data(), sealed.data(), 5, nullptr),
              GPUCRYPT_OK);
    for (const uint64_t tried : {number, uint64_t{0}}) {
      EXPECT_EQ(gpucrypt_age_open(reading, tried, 1, sealed.data(), opened.data(), 5 + tag,
                                  &verified, nullptr),
                tried == number ? GPUCRYPT_OK : GPUCRYPT_ERROR_AUTHENTICATION);
    }
  }
}

TEST_F(Age, PlaintextMayBeInAnyPlaceAndTheCallsBlock) {
  const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
  for (const gpucrypt_place place : {GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
    void* memory = nullptr;
    ASSERT_EQ(gpucrypt_alloc(&memory, plain.size(), place), GPUCRYPT_OK);
    void* again = nullptr;
    ASSERT_EQ(gpucrypt_alloc(&again, sealed.size(), GPUCRYPT_PINNED), GPUCRYPT_OK);
    EXPECT_EQ(
        gpucrypt_age_open(reading, 0, 1, sealed.data(), memory, sealed.size(), &verified, &order),
        GPUCRYPT_OK);
    EXPECT_EQ(gpucrypt_age_seal(writing, 0, 1, memory, again, plain.size(), &order), GPUCRYPT_OK);
    EXPECT_TRUE(std::equal(sealed.begin(), sealed.end(), static_cast<uint8_t*>(again)));
    gpucrypt_free(again);
    gpucrypt_free(memory);
  }
}

TEST_F(Age, AChunkThatFailsLeavesNoPlaintext) {
  sealed[sealed_chunk + 9] ^= 1U;
  EXPECT_EQ(gpucrypt_age_open(reading, 0, 1, sealed.data(), opened.data(), sealed.size(), &verified,
                              nullptr),
            GPUCRYPT_ERROR_AUTHENTICATION);
  EXPECT_THAT(gpucrypt_last_error(), HasSubstr("chunk 1"));
  EXPECT_EQ(verified, chunk);
  EXPECT_TRUE(std::equal(&plain[0], &plain[chunk], opened.begin()));
  EXPECT_EQ(std::count(&opened[chunk], &opened[2 * chunk], 0), chunk);
}

TEST_F(Age, BadRunsAreRefused) {
  const auto seal = [&](uint64_t first, int last, const void* in, size_t size) {
    return gpucrypt_age_seal(writing, first, last, in, sealed.data(), size, nullptr);
  };
  EXPECT_EQ(seal(9, 0, plain.data(), chunk + 1), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(seal(9, 1, plain.data(), 0), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(seal(UINT64_MAX, 0, plain.data(), 2 * chunk), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(seal(9, 1, plain.data(), SIZE_MAX), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(seal(9, 1, nullptr, 1), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(seal(9, 1, sealed.data(), 1), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(seal(9, 0, nullptr, 0), GPUCRYPT_OK);
  // Sealing under an existing file's key would use its nonces again.
  EXPECT_EQ(gpucrypt_age_seal(reading, 0, 1, plain.data(), sealed.data(), 1, nullptr),
            GPUCRYPT_ERROR_STATE);
}

TEST_F(Age, NullArgumentsAreRefused) {
  gpucrypt_age* file = nullptr;
  for (const gpucrypt_status status : {
           gpucrypt_age_keygen(nullptr),
           gpucrypt_age_keys_new(nullptr),
           gpucrypt_age_keys_add(nullptr, GPUCRYPT_AGE_PASSPHRASE, "a", 1),
           gpucrypt_age_keys_add(keys, GPUCRYPT_AGE_PASSPHRASE, nullptr, 1),
           gpucrypt_age_keys_add(keys, gpucrypt_age_key_kind{}, "a", 1),
           gpucrypt_age_keys_recipients(keys, nullptr),
           gpucrypt_age_create(&file, nullptr, &header, &header_size),
           gpucrypt_age_create(&file, keys, nullptr, &header_size),
           gpucrypt_age_inspect(header, header_size, nullptr, nullptr),
           gpucrypt_age_unlock(nullptr, keys, header, header_size),
           gpucrypt_age_seal(nullptr, 0, 1, nullptr, sealed.data(), 0, nullptr),
           gpucrypt_age_open(reading, 0, 1, sealed.data(), nullptr, tag, nullptr, nullptr),
       }) {
    EXPECT_EQ(status, GPUCRYPT_ERROR_ARGUMENT);
  }
  EXPECT_EQ(file, nullptr);
}

TEST_F(Age, AHeaderAsksForMoreUntilItIsWhole) {
  for (size_t size = 0; size <= header_size; ++size) {
    size_t found = 1;
    gpucrypt_age_key_kind kind{};
    ASSERT_EQ(gpucrypt_age_inspect(header, size, &found, &kind), GPUCRYPT_OK);
    EXPECT_EQ(found, size == header_size ? size : 0);
  }
}

TEST_F(Age, ATextWithABadKeyAddsNothing) {
  const std::string before = recipients();
  EXPECT_EQ(add(GPUCRYPT_AGE_RECIPIENTS, before + "age1bad\n"), GPUCRYPT_ERROR_KEY);
  EXPECT_THAT(gpucrypt_last_error(), HasSubstr("line 2"));
  EXPECT_EQ(recipients(), before);
}

}  // namespace
