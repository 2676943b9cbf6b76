// Which hash a checksum is of.
#pragma once

#include <gpucrypt.h>

#include <optional>
#include <string>
#include <string_view>

namespace gpucrypt::cli {

struct HashType {
  std::string name;                     // as a tagged line has it, without any length
  const gpucrypt_algorithm* algorithm;  // null for one that only OpenSSL has, such as MD5
  size_t size;                          // of a digest

  // b3sum's conventions hold for BLAKE3, and those of coreutils for the other hashes.
  bool is_blake3() const { return name == "BLAKE3"; }
  bool is_blake2b() const { return name == "BLAKE2b"; }

  // Whether it has digests of this size too.
  bool allows_size(size_t digest_size) const;

  // The start of a tagged line.
  std::string tag() const;

  bool operator==(const HashType&) const = default;
};

// By a name of the library's, OpenSSL's or coreutils', in any letter case.
std::optional<HashType> hash_named(std::string_view name);

// By the name of a list: SHA256SUMS, B3SUMS, image.iso.sha512, SHASUMS256.txt.
std::optional<HashType> hash_of_list(std::string_view path);

// The member of MD5, SHA-1 and SHA-2 that has this size, as shasum chooses.
std::optional<HashType> hash_of_size(size_t digest_size);

}  // namespace gpucrypt::cli
