// SLH-DSA on the CPU: the kernels' stages, whose tiles go to the library's threads.
#pragma once

#include "src/crypto/signature/slh_dsa/job.h"

namespace gpucrypt::slh_dsa {

// Throws, and writes nothing, if the passes of a signature differ. A root gets only one pass, since
// a wrong one gives nothing away.
void run_on_cpu(Job& job, unsigned threads);

// Whether that signs as quickly as OpenSSL, on one thread of this CPU.
bool keeps_up_with_openssl(const Parameters& parameters);

// How many times quicker than OpenSSL that signs, at the least.
double speedup_on_cpu(const Parameters& parameters, unsigned threads);

}  // namespace gpucrypt::slh_dsa
