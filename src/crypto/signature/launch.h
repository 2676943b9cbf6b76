// Signs requests of one algorithm on the GPU, and counts them.
#pragma once

#include "src/crypto/signature/signing_key.h"
#include "src/runtime/settings/cpu_reason.h"
#include "src/transfer/resources.h"

namespace gpucrypt {

// Why this key must stay on the CPU whatever the load, if it must. Throws a bad setting's error.
std::optional<Reason> reason_to_stay_on_cpu(const SigningKey& key);

// Blocks. The CPU redoes what a fault has lost, unless ROUTE is gpu: then this throws. With no
// `gpu`, the calling thread's devices do the work.
void sign_on_gpu(transfer::Resources& resources, std::span<const SignRequest> requests,
                 Checker checker, transfer::Gpu* gpu = nullptr);

}  // namespace gpucrypt
