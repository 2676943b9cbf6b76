#include "src/algorithms/algorithm.h"

#include <unordered_map>

#include "src/base/error.h"

namespace gpucrypt {
namespace {

struct Table {
  Table() {
    add_ciphers(rows);
    add_aeads(rows);
    add_hashes(rows);
    if (rows.size() > max_algorithms) fail(GPUCRYPT_ERROR_INTERNAL, "too many algorithms");
    for (Algorithm& row : rows) {
      row.index = &row - rows.data();
      for (const std::string_view name : row.names()) by_name[lower_case(name)] = &row;
    }
  }

  std::vector<Algorithm> rows;
  std::unordered_map<std::string, const Algorithm*> by_name;
};

const Table& table() {
  static const Table& built = *new Table;
  return built;
}

}  // namespace

gpucrypt_kind Algorithm::kind() const {
  if (mode == Mode::hash) return GPUCRYPT_KIND_HASH;
  return mode == Mode::gcm || mode == Mode::poly1305 ? GPUCRYPT_KIND_AEAD : GPUCRYPT_KIND_CIPHER;
}

const char* Algorithm::mode_name() const {
  constexpr const char* by_mode[] = {"ecb", "cbc",    "cfb", "ofb",      "ctr",
                                     "xts", "stream", "gcm", "poly1305", ""};
  return by_mode[static_cast<int>(mode)];
}

std::vector<std::string_view> Algorithm::names() const {
  std::vector<std::string_view> all = split(aliases, ":");
  all.insert(all.begin(), name);
  return all;
}

const std::vector<Algorithm>& algorithms() { return table().rows; }

const Algorithm* find_algorithm(std::string_view name) {
  const auto found = table().by_name.find(lower_case(trimmed(name)));
  return found == table().by_name.end() ? nullptr : found->second;
}

}  // namespace gpucrypt
