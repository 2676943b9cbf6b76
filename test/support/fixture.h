// Settings, statistics and memory for tests.
#pragma once

#include <gpucrypt.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

// Fails with the library's message unless a C API call succeeds.
#define ASSERT_OK(call) ASSERT_EQ(call, GPUCRYPT_OK) << gpucrypt_last_error()
#define EXPECT_OK(call) EXPECT_EQ(call, GPUCRYPT_OK) << gpucrypt_last_error()

namespace gpucrypt::test {

using Data = std::vector<uint8_t>;

inline constexpr const char* transfer_methods[] = {"zero-copy", "pinned", "pageable"};
inline constexpr gpucrypt_place places[] = {GPUCRYPT_ORDINARY, GPUCRYPT_PINNED, GPUCRYPT_GPU};

// GPUCRYPT_TEST_DEVICE: "emulated", or "auto" for a real GPU. Every test starts with DEVICE at
// this, ROUTE=gpu, QUIET on, and the emulated streams reordered.
std::string test_device();
bool on_real_gpu();

// Changes settings until the scope ends.
class With {
 public:
  With(std::initializer_list<std::pair<std::string, std::string>> changes);
  With(const With&) = delete;
  With& operator=(const With&) = delete;
  ~With();

 private:
  std::map<std::string, std::string> before_;
};

// What the statistics have gained since it was made.
class Tally {
 public:
  Tally();

  uint64_t gpu_bytes() const;
  uint64_t cpu_bytes() const;
  uint64_t cpu_bytes(const std::string& reason) const;
  uint64_t gpu_operations() const;
  uint64_t cpu_operations() const;
  uint64_t cpu_operations(const std::string& reason) const { return gain(reason); }
  uint64_t launches() const;
  uint64_t faults() const;

 private:
  uint64_t gain(const std::string& name) const;

  std::map<std::string, uint64_t> start_;
};

class Random {
 public:
  explicit Random(const std::string& seed);

  // From `least` to `most`, both included.
  size_t between(size_t least, size_t most);
  bool chance(unsigned percent) { return between(1, 100) <= percent; }
  Data bytes(size_t size);

  // Lengths of all scales that add up to `total`.
  std::vector<size_t> pieces(size_t total);

 private:
  std::mt19937_64 engine_;
};

// A copy of some bytes in any place, `offset` past an aligned address, between guard bytes.
class Placed {
 public:
  Placed(gpucrypt_place place, const Data& contents, size_t offset = 0);
  Placed(const Placed&) = delete;
  Placed& operator=(const Placed&) = delete;
  ~Placed();

  uint8_t* data() const { return base_ + start_; }
  size_t size() const { return size_; }

  // Fails the test if a guard byte has changed.
  Data read() const;

 private:
  uint8_t* base_ = nullptr;
  size_t start_;
  size_t size_;
};

// `bytes` for each SM of the device under test: launches change shape at such
// lengths.
size_t for_each_sm(size_t bytes);

Data from_hex(const std::string& hex);

// Says where two buffers first differ, in place of printing them.
testing::AssertionResult same(const Data& actual, const Data& expected);

bool last_error_has(const std::string& words);

// Runs `body` in a forked child, and fails unless it ends in time with no failed expectation.
testing::AssertionResult passes_in_child(const std::function<void()>& body);

// For gtest's parameter names: "aes-128-ctr" gives "aes_128_ctr".
std::string identifier(std::string name);

// The names in the algorithm table, of one kind.
std::vector<std::string> names_of_kind(gpucrypt_kind kind);

// The rows of an outside test set such as "ciphers/aes-128-cbc", by column; "-" becomes empty.
// None if there is no such set: then skip, and give no_vectors_reason().
std::vector<std::map<std::string, std::string>> vectors(const std::string& set);
std::string no_vectors_reason();

}  // namespace gpucrypt::test
