#pragma once

#include "src/cli/workload/job.h"

namespace gpucrypt::cli {

// OpenSSL or, for an algorithm that it lacks, the C API. The caller then sets ROUTE=cpu.
FrontEnd reference_front_end(const gpucrypt_algorithm& algorithm);

// Fails unless the job's latest output is what the reference makes of `input`, a host copy of the
// job's. Output that can be checked in parts is, in a seeded order that begins with both ends,
// until `seconds` have passed. Returns the number of bytes checked.
uint64_t verify(const Job& job, const uint8_t* input, unsigned threads, double seconds);

}  // namespace gpucrypt::cli
