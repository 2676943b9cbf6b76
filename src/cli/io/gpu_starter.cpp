#include "src/cli/io/gpu_starter.h"

#include <stdexcept>

#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

// Less than this is mostly the cost of first use, and predicts nothing.
constexpr double least_sample_seconds = 0.03;
// Starting CUDA, pinning and shutting down take about half of this.
constexpr double worthwhile_seconds = 1.0;

std::vector<MemoryBlock> start_and_pin(const std::vector<size_t>& sizes) {
  if (gpucrypt_start() != GPUCRYPT_OK) return {};
  try {
    std::vector<MemoryBlock> buffers;
    buffers.reserve(sizes.size());
    for (const size_t size : sizes) buffers.emplace_back(size, GPUCRYPT_PINNED);
    return buffers;
  } catch (const std::runtime_error&) {
    return {};  // ordinary memory serves too
  }
}

}  // namespace

void GpuStarter::record(uint64_t bytes, double seconds, std::optional<uint64_t> remaining) {
  bytes_ += bytes;
  seconds_ += seconds;
  if (decided_ || seconds_ < least_sample_seconds) return;
  // A stream of unknown length is taken to be half done.
  const auto to_come = static_cast<double>(remaining.value_or(bytes_));
  if (seconds_ * to_come <= worthwhile_seconds * static_cast<double>(bytes_)) return;
  decided_ = true;
  if (given_setting("ROUTE") == "cpu") return;
  buffers_ = std::async(std::launch::async, start_and_pin, sizes_);
}

std::vector<MemoryBlock> GpuStarter::take_buffers() {
  const bool ready =
      buffers_.valid() && buffers_.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
  return ready ? buffers_.get() : std::vector<MemoryBlock>();
}

}  // namespace gpucrypt::cli
