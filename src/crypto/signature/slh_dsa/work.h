// SLH-DSA on a device.
#pragma once

#include "src/crypto/signature/slh_dsa/job.h"
#include "src/transfer/work.h"

namespace gpucrypt::slh_dsa {

// Each job gets two passes, which the host compares. The jobs all have these parameters, and what
// they refer to must outlive the work.
std::unique_ptr<transfer::Work> make_work(const Parameters& parameters, std::vector<Job> jobs);

}  // namespace gpucrypt::slh_dsa
