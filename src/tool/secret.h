// Keys and passphrases, from a file, the environment or the terminal.
#pragma once

#include <openssl/crypto.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpucrypt::tool {

// NOLINTBEGIN(readability-identifier-naming): the standard names these members.
template <class T>
struct WipingAllocator {
  using value_type = T;
  WipingAllocator() = default;
  template <class Other>
  explicit WipingAllocator(const WipingAllocator<Other>& /*other*/) {}
  T* allocate(size_t count) { return std::allocator<T>().allocate(count); }
  void deallocate(T* memory, size_t count) {
    OPENSSL_cleanse(memory, count * sizeof(T));
    std::allocator<T>().deallocate(memory, count);
  }
  bool operator==(const WipingAllocator&) const = default;
};
// NOLINTEND(readability-identifier-naming)

// Bytes that are wiped when freed.
using Secret = std::vector<uint8_t, WipingAllocator<uint8_t>>;

inline std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

// A whole file, or standard input for "-". Fails if it is larger than `limit`.
Secret secret_file(const std::string& path, size_t limit);

// A file's first line, without a byte order mark, "\n" or "\r\n".
Secret secret_from_file(const std::string& path);

Secret secret_from_environment(const std::string& variable);

// Asks on the controlling terminal without echo; with `confirm`, twice.
Secret secret_from_terminal(const char* prompt, bool confirm);

}  // namespace gpucrypt::tool
