#include "src/age/payload/open_ranges.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "src/age/payload/chunk_cipher.h"
#include "src/runtime/routing/router.h"

namespace gpucrypt::age {
namespace {

using transfer::Slot;

// Read at a time for the CPU, so that it is opened from the core's cache.
constexpr size_t cpu_step_chunks = 4;
constexpr size_t most_cpu_task_chunks = 32;

// From this size on a read has tasks enough for every thread, and larger ones halve the calls that
// the threads queue for in the driver.
constexpr size_t long_read = 256 * mib;

// What the tasks of a call share.
class Opening {
 public:
  Opening(const PayloadKey& payload_key, const ReadAt& source)
      : key(payload_key), payload(source) {}

  void reject(uint64_t chunk) {
    const std::lock_guard lock(lock_);
    first_bad_ = std::min(first_bad_.value_or(chunk), chunk);
  }

  std::optional<uint64_t> first_bad() {
    const std::lock_guard lock(lock_);
    return first_bad_;
  }

  const PayloadKey& key;
  const ReadAt& payload;

 private:
  std::mutex lock_;
  std::optional<uint64_t> first_bad_;
};

// The part of a range from `begin` to `end`, with its offset counted from `begin`.
Range clipped(const Range& range, uint64_t begin, uint64_t end) {
  const uint64_t from = std::max(range.offset, begin);
  const uint64_t to = std::min(range.end(), end);
  if (from >= to) return {};
  return {from - begin, range.to.slice(from - range.offset, to - from)};
}

class OpenTask final : public transfer::Task {
 public:
  // The offsets of `parts` count from the run's start.
  OpenTask(Opening& opening, const ChunkRun& run, std::vector<Range> parts)
      : opening_(opening), run_(run), parts_(std::move(parts)) {
    payload = run.size;
    const auto on_host =
        std::ranges::count_if(parts_, [](const Range& r) { return r.to.on_host(); });
    to_host_ = on_host != 0;
    to_gpu_ = on_host != std::ssize(parts_);
    // The same whether or not it opens in place, so that a call's slots are of one size.
    slot_bytes = run.sealed_size() + run.count() * (sizeof(Nonce) + 1) +
                 (to_host_ && to_gpu_ ? 2 : 1) * run.size;
  }

  void enqueue(Slot& slot) override {
    if (to_host_) for_host_ = slot.result<uint8_t>(run_.size);
    const bool in_place = to_gpu_ && fills_one_aligned_buffer();
    uint8_t* plain = in_place  ? parts_[0].to.data
                     : to_gpu_ ? slot.scratch<uint8_t>(run_.size)
                               : for_host_.device;
    const auto sealed = slot.list_on_gpu<uint8_t>(run_.sealed_size());
    opening_.payload(run_.first * sealed_chunk_size, {sealed.host, run_.sealed_size()});
    verdicts_ = slot.result<uint8_t>(run_.count());
    enqueue_chunks(slot, opening_.key, run_, sealed.device, plain, verdicts_.device);
    if (in_place || !to_gpu_) return;
    for (const auto& [offset, to] : parts_) {
      slot.stream().copy(to.on_host() ? for_host_.device + offset : to.data, plain + offset,
                         to.size);
    }
  }

  void collect() override {
    const size_t good =
        std::find(verdicts_.host, verdicts_.host + run_.count(), 0) - verdicts_.host;
    if (good != run_.count()) opening_.reject(run_.first + good);
    for (const auto& [offset, to] : parts_) {
      if (to.on_host()) std::memcpy(to.data, for_host_.host + offset, to.size);
    }
  }

  void run_on_cpu() override {
    OpenSslAead cipher(chunk_aead());
    const auto sealed =
        std::make_unique_for_overwrite<uint8_t[]>(run_.part(0, cpu_step_chunks).sealed_size());
    for (size_t i = 0; i < run_.count(); ++i) {
      if (i % cpu_step_chunks == 0) {
        opening_.payload((run_.first + i) * sealed_chunk_size,
                         {sealed.get(), run_.part(i, cpu_step_chunks).sealed_size()});
      }
      if (!open_chunk(cipher, i, &sealed[i % cpu_step_chunks * sealed_chunk_size])) {
        return opening_.reject(run_.first + i);
      }
    }
  }

 private:
  bool fills_one_aligned_buffer() const {
    return parts_.size() == 1 && parts_[0].to.size == run_.size &&
           reinterpret_cast<uintptr_t>(parts_[0].to.data) % 16 == 0;
  }

  bool open_chunk(OpenSslAead& cipher, size_t index, const uint8_t* sealed) const {
    const size_t size = run_.size_of(index);
    std::vector<Range> wanted;
    for (const Range& part : parts_) {
      const Range piece = clipped(part, index * chunk_size, index * chunk_size + size);
      if (piece.to.size != 0) wanted.push_back(piece);
    }
    if (wanted.size() == 1 && wanted[0].to.size == size) {
      return open_on_cpu(cipher, opening_.key.bytes, run_, index, sealed, wanted[0].to.data);
    }
    SecretBytes plain(size);
    if (!open_on_cpu(cipher, opening_.key.bytes, run_, index, sealed, plain.data())) return false;
    for (const auto& [offset, to] : wanted) std::memcpy(to.data, &plain[offset], to.size);
    return true;
  }

  Opening& opening_;
  ChunkRun run_;
  std::vector<Range> parts_;
  bool to_host_ = false;
  bool to_gpu_ = false;
  transfer::Shared<uint8_t> for_host_;
  transfer::Shared<uint8_t> verdicts_;
};

class OpenWork final : public ChunkWork {
 public:
  // The ranges are sorted, and none is empty.
  OpenWork(Opening& opening, const Layout& layout, std::span<const Range> ranges)
      : opening_(opening), layout_(layout), waiting_(ranges) {
    uint64_t counted = 0;
    for (const Range& range : ranges) {
      memory_kinds.add(range.to);
      const uint64_t end = std::min<uint64_t>(round_up(range.end(), chunk_size), layout.plain_size);
      payload += end - std::clamp<uint64_t>(round_down(range.offset, chunk_size),
                                            std::min(counted, end), end);
      counted = std::max(counted, end);
    }
    // The ciphertext, which threads must bring.
    memory_kinds.ordinary = true;
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if ((begun_.empty() && waiting_.empty()) || opening_.first_bad()) return nullptr;
    if (begun_.empty()) at_ = round_down(waiting_[0].offset, chunk_size);
    const uint64_t limit = at_ + chunks_per_task(budget) * chunk_size;
    // A task ends before a chunk that nobody wants.
    uint64_t end = at_;
    for (const Range& range : begun_)
      end = std::max<uint64_t>(end, round_up(range.end(), chunk_size));
    for (; !waiting_.empty() && waiting_[0].offset < std::min(limit, end + chunk_size);
         waiting_ = waiting_.subspan(1)) {
      begun_.push_back(waiting_[0]);
      end = std::max<uint64_t>(end, round_up(waiting_[0].end(), chunk_size));
    }
    end = std::min(end, limit);
    std::vector<Range> parts;
    parts.reserve(begun_.size());
    for (const Range& range : begun_) parts.push_back(clipped(range, at_, end));
    std::erase_if(begun_, [end](const Range& range) { return range.end() <= end; });
    const ChunkRun run = layout_.run(at_ / chunk_size, (end - at_) / chunk_size);
    at_ = end;
    return std::make_unique<OpenTask>(opening_, run, std::move(parts));
  }

 private:
  size_t chunks_per_task(const transfer::Budget& budget) const {
    const size_t chunks = std::max<size_t>(budget.bytes / chunk_size, 1);
    if (!budget.staged) return std::min(chunks, most_cpu_task_chunks);
    return payload >= long_read ? 2 * chunks : chunks;
  }

  Opening& opening_;
  const Layout& layout_;
  std::span<const Range> waiting_;
  std::vector<Range> begun_;
  uint64_t at_ = 0;
};

}  // namespace

std::optional<uint64_t> open_ranges(const PayloadKey& key, const ReadAt& payload,
                                    const Layout& layout, std::vector<Range> ranges,
                                    const Order& order) {
  std::erase_if(ranges, [](const Range& range) { return range.to.size == 0; });
  if (ranges.empty()) return std::nullopt;
  std::ranges::sort(ranges, {}, &Range::offset);
  Opening opening(key, payload);
  OpenWork work(opening, layout, ranges);
  Route({.algorithm = chunk_aead(),
         .size = work.payload,
         .memory_kinds = work.memory_kinds,
         .order = order,
         .threads = settings().all_threads,
         .waits_for_io = true})
      .run(work);
  return opening.first_bad();
}

}  // namespace gpucrypt::age
