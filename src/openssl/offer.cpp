#include "src/openssl/offer.h"

#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

const Offer& offer_for(const Algorithm& algorithm) {
  return algorithm.mode == Mode::hash ? settings().digests : settings().ciphers;
}

}  // namespace

bool provider_offers(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  return offer.is_default || offer.listed[algorithm.index];
}

bool engine_lists(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  if (!offer.is_default) return offer.listed[algorithm.index];
  // A listed GCM breaks GMAC and CMS, and a listed digest costs its every user a global lock.
  if (algorithm.mode == Mode::hash) {
    return !algorithm.needs_openssl || settings().policy == Policy::gpu;
  }
  return algorithm.mode != Mode::gcm;
}

}  // namespace gpucrypt
