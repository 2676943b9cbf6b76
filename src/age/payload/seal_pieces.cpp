#include "src/age/payload/seal_pieces.h"

#include <algorithm>
#include <cstring>

#include "src/age/payload/chunk_cipher.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt::age {
namespace {

using transfer::Slot;

constexpr size_t most_cpu_task_chunks = 16;

std::deque<Input> take_front(std::deque<Input>& pieces, size_t size) {
  std::deque<Input> taken;
  while (size != 0) {
    Input& front = pieces.front();
    const size_t length = std::min(size, front.size);
    taken.push_back(front.slice(0, length));
    size -= length;
    front = front.from(length);
    if (front.size == 0) pieces.pop_front();
  }
  return taken;
}

class SealTask final : public transfer::Task {
 public:
  SealTask(const Sealing& sealing, OrderedSink& sink, const Order& order, const ChunkRun& run,
           std::deque<Input> pieces)
      : sealing_(sealing), sink_(sink), order_(order), run_(run), pieces_(std::move(pieces)) {
    payload = run.size;
    for (const Input& piece : pieces_) host_bytes_ += piece.on_host() ? piece.size : 0;
    slot_bytes = run.sealed_size() + run.count() * sizeof(Nonce) + run.size +
                 (host_bytes_ == run.size ? 0 : host_bytes_);
  }

  void enqueue(Slot& slot) override {
    if (run_.size == 0) return;
    const uint8_t* plain = gather(slot);
    sealed_ = slot.result<uint8_t>(run_.sealed_size());
    enqueue_chunks(slot, sealing_.key, run_, plain, sealed_.device, nullptr);
  }

  // An empty file's chunk is no page, and holds nothing for a device to do.
  void collect() override { run_.size == 0 ? run_on_cpu() : deliver(sealed_.host, {}); }

  void run_on_cpu() override {
    OpenSslAead cipher(chunk_aead());
    std::vector<uint8_t> owner = sealing_.buffers.take(run_.sealed_size());
    uint8_t* sealed = owner.data();
    for_each_chunk_on_host([&](size_t i, const uint8_t* plain) {
      seal_on_cpu(cipher, sealing_.key.bytes, run_, i, plain, sealed + i * sealed_chunk_size);
    });
    deliver(sealed, std::move(owner));
  }

 private:
  // The plaintext in one piece, for a kernel.
  const uint8_t* gather(Slot& slot) const {
    if (pieces_.size() == 1 && host_bytes_ == 0) return pieces_[0].data;
    const bool all_on_host = host_bytes_ == run_.size;
    const auto staged =
        host_bytes_ == 0 ? transfer::Shared<uint8_t>{} : slot.stage<uint8_t>(host_bytes_);
    uint8_t* joined = all_on_host ? staged.device : slot.scratch<uint8_t>(run_.size);
    uint8_t* unused = staged.host;
    size_t at = 0;
    for (const Input& piece : pieces_) {
      const uint8_t* from = piece.data;
      if (piece.on_host()) {
        from = unused;
        unused = std::copy_n(piece.data, piece.size, unused);
      }
      if (!all_on_host) slot.stream().copy(joined + at, from, piece.size);
      at += piece.size;
    }
    return joined;
  }

  template <class Use>
  void for_each_chunk_on_host(Use use) const {
    std::deque<Input> rest = pieces_;
    SecretBytes joined;
    for (size_t i = 0; i < run_.count(); ++i) {
      const std::deque<Input> parts = take_front(rest, run_.size_of(i));
      if (parts.size() == 1 && parts[0].on_host()) {
        use(i, parts[0].data);
        continue;
      }
      joined.resize(run_.size_of(i));
      size_t at = 0;
      for (const Input& part : parts) {
        copy_bytes(part, {&joined[at], part.size}, part.on_host() ? Order{} : order_);
        at += part.size;
      }
      use(i, joined.data());
    }
  }

  void verify(const uint8_t* sealed) const {
    OpenSslAead cipher(chunk_aead());
    SecretBytes opened(run_.size_of(0));
    for_each_chunk_on_host([&](size_t i, const uint8_t* plain) {
      if (!open_on_cpu(cipher, sealing_.key.bytes, run_, i, sealed + i * sealed_chunk_size,
                       opened.data()) ||
          !std::equal(plain, plain + run_.size_of(i), opened.data())) {
        fail(GPUCRYPT_ERROR_DEVICE,
             "verification failed: chunk {} does not open to what was sealed", run_.first + i);
      }
    });
  }

  void deliver(const uint8_t* sealed, std::vector<uint8_t> owner) {
    if (sealing_.verifies) verify(sealed);
    sink_.deliver(run_, sealed, std::move(owner));
  }

  const Sealing& sealing_;
  OrderedSink& sink_;
  const Order& order_;
  ChunkRun run_;
  std::deque<Input> pieces_;
  size_t host_bytes_ = 0;
  transfer::Shared<uint8_t> sealed_;
};

class SealWork final : public ChunkWork {
 public:
  SealWork(const Sealing& sealing, const Order& order, const ChunkRun& run,
           std::deque<Input> pieces)
      : sealing_(sealing),
        sink_(sealing.sink, sealing.buffers, run.first),
        order_(order),
        run_(run),
        pieces_(std::move(pieces)) {
    payload = run.size;
    for (const Input& piece : pieces_) memory_kinds.add(piece);
    // The ciphertext, which goes through slots.
    memory_kinds.ordinary = true;
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (begun_ >= run_.count()) return nullptr;
    const size_t most = std::clamp<size_t>(budget.bytes / chunk_size, 1,
                                           budget.staged ? SIZE_MAX : most_cpu_task_chunks);
    const ChunkRun part = run_.part(begun_, most);
    begun_ += most;
    return std::make_unique<SealTask>(sealing_, sink_, order_, part,
                                      take_front(pieces_, part.size));
  }

 private:
  const Sealing& sealing_;
  OrderedSink sink_;
  const Order& order_;
  ChunkRun run_;
  std::deque<Input> pieces_;
  size_t begun_ = 0;
};

}  // namespace

void seal_pieces(const Sealing& sealing, const ChunkRun& run, std::deque<Input>& pieces,
                 const Order& order) {
  // This bounds the runs that wait for their turn at the sink.
  const size_t step = settings().memory_limit / 2 / sealed_chunk_size;
  for (size_t index = 0; index < run.count(); index += step) {
    const ChunkRun part = run.part(index, step);
    SealWork work(sealing, order, part, take_front(pieces, part.size));
    // From GPU memory, one thread writes a slot while the device fills the next.
    const unsigned threads = work.memory_kinds.on_gpu() ? 1 : settings().all_threads;
    Route({.algorithm = chunk_aead(),
           .size = part.size,
           .memory_kinds = work.memory_kinds,
           .order = order,
           .threads = threads,
           .waits_for_io = true})
        .run(work);
  }
}

}  // namespace gpucrypt::age
