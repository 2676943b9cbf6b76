// Keeps the arrays of an asynchronous call alive until its stream has run it.
#pragma once

#include "arguments.h"

namespace gpucrypt::python {

// After the call has been enqueued on this order's stream.
void keep_until_done(std::span<const Memory> arrays, const gpucrypt_order& order);

// Lets go of the arrays of calls that have ended.
void release_finished();

}  // namespace gpucrypt::python
