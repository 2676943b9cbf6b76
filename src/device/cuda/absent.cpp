// backend.h for a build without CUDA.
#include "src/device/cuda/backend.h"

namespace gpucrypt::device::cuda {

bool is_built() { return false; }
std::unique_ptr<Backend> make_backend(size_t /*most_shared_memory*/) {
  fail(GPUCRYPT_ERROR_NO_DEVICE, "gpucrypt was built without CUDA");
}

const Inspector& inspector() {
  struct NoDriver final : Inspector {
    Location locate(const void* /*address*/) const override { return {}; }
    int current_device() const override { return -1; }
    int device_of_stream(void* /*handle*/) const override { return -1; }
    void wait_for_stream(void* /*handle*/) const override {}
    void wait_for_default_streams() const override {}
  };
  static constexpr NoDriver instance;
  return instance;
}

}  // namespace gpucrypt::device::cuda
