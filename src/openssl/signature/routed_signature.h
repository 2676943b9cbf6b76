// One signature for the engine or the provider, on whichever route suits it.
#pragma once

#include "src/openssl/signature/job_waiter.h"

namespace gpucrypt {

// Returns what `sign_with_openssl()` does, if the route stays here. Otherwise it signs what
// `encode()` gives, and returns true or throws; inside a job it pauses meanwhile. A paused job may
// never be resumed, so the caller's stack must own nothing, and neither does this.
template <class SignWithOpenSsl, class Encode>
bool sign_routed(const std::shared_ptr<const SigningKey>& key, uint8_t* signature,
                 const SignWithOpenSsl& sign_with_openssl, const Encode& encode) {
  const auto sign_blocking = [&](SignatureRoute& route) {
    if (route.stays_here()) return route.run_here(sign_with_openssl);
    const EncodedMessage message = encode();
    route.sign(key, message.input, message.randomness, signature);
    return true;
  };
  if (ASYNC_WAIT_CTX* context = JobWaiter::current_context()) {
    SignatureRoute route(*key, Waiting::pauses);
    if (!route.on_gpu()) return sign_blocking(route);
    if (JobWaiter* waiter = JobWaiter::of(context)) {
      const auto ticket = waiter->submit(route, key, encode());
      waiter->finish(ticket, signature);
      return true;
    }
  }
  SignatureRoute route(*key, Waiting::blocks);
  return sign_blocking(route);
}

}  // namespace gpucrypt
