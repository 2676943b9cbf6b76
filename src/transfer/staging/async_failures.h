// Failures of asynchronous calls, kept until their stream is next synchronized. They belong to the
// process, so a change of settings loses none.
#pragma once

#include <string>

namespace gpucrypt::transfer {

// `stream` is the caller's handle. A stream keeps only its first failure, which caused the others.
void keep_async_failure(void* stream, const std::string& cause);

// The cause, once; empty if there is none.
std::string take_async_failure(void* stream);

}  // namespace gpucrypt::transfer
