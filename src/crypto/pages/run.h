// A call on pages, by whichever way suits it.
#pragma once

#include "src/crypto/pages/operation.h"

namespace gpucrypt {

// An asynchronous call cannot know its errors, and may give none.
PageErrors run_pages(const PageOperation& operation, const PageSet& pages, const Order& order);

}  // namespace gpucrypt
