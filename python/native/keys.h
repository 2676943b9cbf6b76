// A set of age keys.
#pragma once

#include "callback.h"

namespace gpucrypt::python {

struct Keys {
  Owned<gpucrypt_age_keys> set{nullptr, library.age_keys_free};
  // Any call that takes the set may prompt, so it is made through this.
  Callback prompt;
};

}  // namespace gpucrypt::python
