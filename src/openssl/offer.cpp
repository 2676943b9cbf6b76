#include "src/openssl/offer.h"

#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

using Preset = Offer::Preset;

const Offer& offer_for(const Algorithm& algorithm) {
  return algorithm.is_hash() ? settings().digests : settings().ciphers;
}

bool engine_lists_digest(Preset preset, const Algorithm& algorithm) {
  if (!algorithm.needs_openssl) return true;
  // OpenSSL cannot squeeze an engine's digest, which ML-DSA and ML-KEM need of SHAKE.
  if (algorithm.hash->is_extendable) return false;
  // A listed digest costs its every user a global lock.
  return preset == Preset::all || settings().policy == Policy::gpu;
}

// OpenSSL 3 passes no parameters to an engine's cipher, and gets none from it.
bool engine_lists_cipher(Preset preset, const Algorithm& algorithm) {
  // GMAC and CMS would fail. Worse, an IV length given as a parameter would go unseen.
  if (algorithm.aead != nullptr && algorithm.aead->openssl_manages_nonce) return false;
  // So would a request for the other XTS standard.
  if (algorithm.mode.xts_standard != nullptr && algorithm.variant_of == nullptr) return false;
  // These have no IV that a program could ask for, as sshd does after each key exchange.
  return preset != Preset::system || algorithm.iv_size == 0 || algorithm.is_stream_cipher();
}

}  // namespace

bool provider_offers(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  return offer.preset != Preset::none || offer.listed[algorithm.index];
}

bool provider_offers_every_cipher() { return settings().ciphers.preset != Preset::none; }

bool engine_lists(const Algorithm& algorithm) {
  const Offer& offer = offer_for(algorithm);
  if (offer.listed[algorithm.index]) return true;
  if (offer.preset == Preset::none) return false;
  return algorithm.is_hash() ? engine_lists_digest(offer.preset, algorithm)
                             : engine_lists_cipher(offer.preset, algorithm);
}

}  // namespace gpucrypt
