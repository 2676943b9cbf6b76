// Signs requests of one algorithm on the GPU, and counts them.
#pragma once

#include "src/crypto/signature/signing_key.h"
#include "src/runtime/settings/cpu_reason.h"
#include "src/transfer/resources.h"

namespace gpucrypt {

// Why this key must stay on the CPU whatever the load, if it must. Throws a bad setting's error.
std::optional<Reason> reason_to_stay_on_cpu(const SigningKey& key);

// The calling thread's devices, which were ready a moment ago. If another thread has since seen
// them fail, they are still given: the work then ends as after any other fault.
std::vector<transfer::Gpu*> devices_for_signing(transfer::Resources& resources);

// Blocks. The CPU redoes what a fault has lost, unless ROUTE is gpu: then this throws. With no
// `gpu`, it takes one of devices_for_signing().
void sign_on_gpu(transfer::Resources& resources, std::span<const SignRequest> requests,
                 Checker checker, transfer::Gpu* gpu = nullptr);

}  // namespace gpucrypt
