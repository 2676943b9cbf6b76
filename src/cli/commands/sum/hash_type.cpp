#include "src/cli/commands/sum/hash_type.h"

#include <openssl/evp.h>

#include <charconv>
#include <utility>
#include <vector>

#include "src/base/owned.h"
#include "src/base/quiet_errors.h"
#include "src/base/text.h"
#include "src/cli/support/algorithms.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t largest_blake2b = 64;

// "blake2b", or as b2sum tags a shorter one, "blake2b-256". OpenSSL's is "blake2b512".
std::optional<HashType> blake2b_named(std::string_view name) {
  if (name == "b2" || name == "blake2b") return HashType{"BLAKE2b", nullptr, largest_blake2b};
  if (!name.starts_with("blake2b")) return {};
  name.remove_prefix(name.starts_with("blake2b-") ? 8 : 7);
  size_t bits = 0;
  if (std::from_chars(name.begin(), name.end(), bits).ptr != name.end() || bits == 0 ||
      bits % 8 != 0 || bits / 8 > largest_blake2b) {
    return {};
  }
  return HashType{"BLAKE2b", nullptr, bits / 8};
}

std::optional<HashType> openssl_hash_named(const std::string& name) {
  const QuietErrors unreported;
  const Owned<EVP_MD> digest(EVP_MD_fetch(nullptr, name.c_str(), nullptr), EVP_MD_free);
  if (!digest || EVP_MD_get_size(digest.get()) <= 0) return {};
  return HashType{upper_case(name), nullptr, static_cast<size_t>(EVP_MD_get_size(digest.get()))};
}

// One of a file name's parts between dots. Only the extension may be a hash's name alone.
std::optional<HashType> hash_of_name_part(std::string part, bool is_extension) {
  const size_t size = part.size();
  for (const std::string_view word : {"checksums", "checksum", "sums", "sum"}) {
    if (const size_t at = part.rfind(word); at != std::string::npos) part.erase(at, word.size());
  }
  if (part.size() == size && !is_extension) return {};
  part.erase(part.find_last_not_of("-_") + 1);
  for (size_t start = 0;; ++start) {
    if (auto hash = hash_named(part.substr(start))) return hash;
    start = part.find_first_of("-_", start);
    if (start == std::string::npos) return {};
  }
}

}  // namespace

bool HashType::allows_size(size_t digest_size) const {
  if (digest_size == size) return true;
  if (algorithm == nullptr)
    return is_blake2b() && digest_size > 0 && digest_size <= largest_blake2b;
  return has_flag(*algorithm, GPUCRYPT_EXTENDABLE_OUTPUT);
}

std::string HashType::tag() const {
  return is_blake2b() && size != largest_blake2b ? text("{}-{}", name, 8 * size) : name;
}

std::optional<HashType> hash_named(std::string_view name) {
  const std::string lower = same_but_for_case(name, "b3") ? "blake3" : lower_case(name);
  if (const gpucrypt_algorithm* ours = gpucrypt_algorithm_named(lower.c_str())) {
    if (ours->kind != GPUCRYPT_KIND_HASH) return {};
    return HashType{upper_case(ours->name), ours, ours->digest_size};
  }
  if (auto blake2b = blake2b_named(lower)) return blake2b;
  return lower.empty() ? std::nullopt : openssl_hash_named(lower);
}

std::optional<HashType> hash_of_list(std::string_view path) {
  const std::string name = lower_case(path.substr(path.rfind('/') + 1));
  std::vector<std::string_view> parts = split(name, ".");
  if (parts.size() > 1 && parts.back() == "txt") parts.pop_back();
  for (size_t i = parts.size(); i-- > 0;) {
    // A name such as "sha256-test" says nothing, but "SHA256" and "image.sha256" do.
    const bool is_extension = i + 1 == parts.size() && (i > 0 || hash_named(parts[i]));
    if (auto hash = hash_of_name_part(std::string(parts[i]), is_extension)) return hash;
  }
  return {};
}

std::optional<HashType> hash_of_size(size_t digest_size) {
  constexpr std::pair<size_t, const char*> usual[] = {
      {16, "md5"}, {20, "sha1"}, {28, "sha224"}, {32, "sha256"}, {48, "sha384"}, {64, "sha512"}};
  for (const auto& [size, name] : usual) {
    if (size == digest_size) return hash_named(name);
  }
  return {};
}

}  // namespace gpucrypt::cli
