#include "src/crypto/aead/run_batch.h"

#include "src/crypto/aead/batch_work.h"
#include "src/crypto/aead/whole_work.h"
#include "src/runtime/memory/copy.h"

namespace gpucrypt {
namespace {

void enqueue(const Batch& batch, const Output& verdicts, const Order& order) {
  const MemoryKinds memory_kinds = MemoryKinds(batch.buffers()).add(verdicts);
  Route route({batch.algorithm(), batch.payload(), memory_kinds, order});
  if (batch.count() == 1 && WholeWork::suits(batch[0])) {
    WholeWork work(batch.algorithm(), batch.direction(), batch[0], verdicts, memory_kinds);
    return route.run(work);
  }
  BatchWork work(batch, verdicts, {}, batch.payload(), memory_kinds);
  route.run(work);
}

void run_blocking(const Batch& batch, const Output& verdicts, const Order& order) {
  const auto run_item = [&](size_t index) {
    const bool right = run_alone(batch.algorithm(), batch.direction(), batch[index], order);
    if (verdicts.size != 0) verdicts.data[index] = right ? 1 : 0;
  };
  if (batch.count() == 1) return run_item(0);

  size_t size = batch.payload();
  for (const uint32_t index : batch.oversized()) size -= batch.given()[index].size;
  MemoryKinds memory_kinds = batch.bulk();
  memory_kinds.gpu = batch.buffers().gpu;
  Route route({batch.algorithm(), size, memory_kinds, order});
  BatchWork work(batch, verdicts, batch.oversized(), size, memory_kinds);
  try {
    route.run(work);
    for (const uint32_t index : batch.oversized()) run_item(index);
  } catch (const std::exception&) {
    for (size_t i = 0; i < verdicts.size; ++i) withdraw_output(batch[i], order);
    throw;
  }
}

}  // namespace

size_t run_batch(const Batch& batch, const Output& verdicts, const Order& order) {
  batch.check_verdicts(verdicts);
  if (order.async) {
    enqueue(batch, verdicts, order);
    return 0;
  }
  std::vector<uint8_t> found(batch.direction() == Direction::decrypt ? batch.count() : 0);
  run_blocking(batch, {found.data(), found.size()}, order);
  if (verdicts.size != 0) copy_bytes({found.data(), found.size()}, verdicts, order);
  return std::count(found.begin(), found.end(), 0);
}

}  // namespace gpucrypt
