#include "src/crypto/signature/slh_dsa/parameters.h"

#include "kernels/signatures/slh_dsa/catalog.h"
#include "src/base/error.h"

namespace gpucrypt::slh_dsa {
namespace {

using kernels::slh_dsa::Shape;

constexpr Shape shape(uint32_t n, uint32_t h, uint32_t d, uint32_t a, uint32_t k) {
  return {.node_words = n / 4,
          .first_layer = 0,
          .layers = d,
          .tree_height = h / d,
          .fors_trees = k,
          .fors_height = a};
}

constexpr Shape small_128 = shape(16, 63, 7, 12, 14);
constexpr Shape fast_128 = shape(16, 66, 22, 6, 33);
constexpr Shape small_192 = shape(24, 63, 7, 14, 17);
constexpr Shape fast_192 = shape(24, 66, 22, 8, 33);
constexpr Shape small_256 = shape(32, 64, 8, 14, 22);
constexpr Shape fast_256 = shape(32, 68, 17, 9, 35);

constexpr std::pair<std::string_view, Parameters> sets[] = {
    {"slh-dsa-sha2-128s", {small_128, true, &kernels::slh_dsa_sha2_128}},
    {"slh-dsa-sha2-128f", {fast_128, true, &kernels::slh_dsa_sha2_128}},
    {"slh-dsa-sha2-192s", {small_192, true, &kernels::slh_dsa_sha2_192}},
    {"slh-dsa-sha2-192f", {fast_192, true, &kernels::slh_dsa_sha2_192}},
    {"slh-dsa-sha2-256s", {small_256, true, &kernels::slh_dsa_sha2_256}},
    {"slh-dsa-sha2-256f", {fast_256, true, &kernels::slh_dsa_sha2_256}},
    {"slh-dsa-shake-128s", {small_128, false, &kernels::slh_dsa_shake_128}},
    {"slh-dsa-shake-128f", {fast_128, false, &kernels::slh_dsa_shake_128}},
    {"slh-dsa-shake-192s", {small_192, false, &kernels::slh_dsa_shake_192}},
    {"slh-dsa-shake-192f", {fast_192, false, &kernels::slh_dsa_shake_192}},
    {"slh-dsa-shake-256s", {small_256, false, &kernels::slh_dsa_shake_256}},
    {"slh-dsa-shake-256f", {fast_256, false, &kernels::slh_dsa_shake_256}},
};

}  // namespace

const Algorithm& Parameters::leaf_hash() const {
  return *find_algorithm(is_sha2 ? "sha256" : "shake256");
}

const Algorithm& Parameters::node_hash() const {
  return is_sha2 && node_size() > 16 ? *find_algorithm("sha512") : leaf_hash();
}

Parameters Parameters::top_layer() const {
  Parameters top = *this;
  top.shape.first_layer = shape.layers - 1;
  top.shape.layers = 1;
  top.shape.fors_trees = 0;
  return top;
}

const Parameters& parameters_of(const SignatureAlgorithm& algorithm) {
  for (const auto& [name, parameters] : sets) {
    if (name == algorithm.name) return parameters;
  }
  fail(GPUCRYPT_ERROR_ARGUMENT, "{} is not a parameter set of SLH-DSA", algorithm.name);
}

}  // namespace gpucrypt::slh_dsa
