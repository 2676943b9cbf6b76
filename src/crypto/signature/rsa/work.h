// RSA requests of one key size, as tasks for the pipeline.
#pragma once

#include "src/crypto/signature/rsa/key.h"

namespace gpucrypt::rsa {

// As Key::make_work(). With no `variant`, each task takes the best for its size and its device.
std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest> requests, Checker checker,
                                          const kernels::rsa::Variant* variant);

}  // namespace gpucrypt::rsa
