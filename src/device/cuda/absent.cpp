// backend.h for a build without CUDA.
#include "src/device/cuda/backend.h"

namespace gpucrypt::device::cuda {

bool is_built() { return false; }
std::unique_ptr<Backend> make_backend(size_t /*most_shared_memory*/) {
  fail(GPUCRYPT_ERROR_NO_DEVICE, "gpucrypt was built without CUDA");
}
Location locate(const void* /*address*/) { return {}; }

}  // namespace gpucrypt::device::cuda
