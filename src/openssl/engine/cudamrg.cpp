// The engine under the id of engine-cuda, which it succeeds. A link would not do: a module is not
// always told which id it was loaded for.
#include "src/openssl/engine/engine.h"

GPUCRYPT_ENGINE_MODULE("cudamrg")
