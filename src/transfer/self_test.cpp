#include "src/transfer/self_test.h"

namespace gpucrypt::transfer {

void self_test(Resources& resources, Gpu& gpu, const Work& work) {
  gpu.self_test_once(work.kernel(), [&] {
    const auto on_gpu = [&](Work& sample) {
      while (const std::unique_ptr<Task> task = sample.next({64 * kib, true})) {
        const SlotHandle slot = resources.slots.acquire(gpu, task->slot_bytes);
        slot->begin({.counted = false});
        task->enqueue(*slot);
        slot->submit();
        slot->finish();
        task->collect();
      }
    };
    const auto on_cpu = [](Work& sample) {
      while (const std::unique_ptr<Task> task = sample.next({64 * mib, false})) task->run_on_cpu();
    };
    if (work.known_answer(on_gpu) != work.known_answer(on_cpu)) {
      throw device::Fault(
          device::Fault::Kind::broken,
          text("kernel {} gave a wrong result in its known-answer check", work.kernel().name));
    }
  });
}

std::vector<uint8_t> sample_bytes(size_t size) {
  std::vector<uint8_t> bytes(size);
  uint32_t state = 1;
  for (uint8_t& byte : bytes) byte = (state = state * 1664525 + 1013904223) >> 24;
  return bytes;
}

}  // namespace gpucrypt::transfer
