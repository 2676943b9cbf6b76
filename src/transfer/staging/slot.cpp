#include "src/transfer/staging/slot.h"

#include <cstring>

namespace gpucrypt::transfer {
namespace {

constexpr size_t cache_line_size = 64;

bool is_absent(const Input& buffer) { return buffer.data == nullptr || buffer.size == 0; }

bool is_within_reach(const Input& buffer, const SlotUse& use, const Gpu& gpu) {
  return buffer.place == Place::gpu ||
         (buffer.place == Place::pinned && !use.staged && gpu.properties().can_map_host_memory);
}

}  // namespace

Slot::Slot(Gpu& gpu, size_t capacity)
    : gpu_(gpu),
      arena_(gpu.device(), gpu.method().slot_place(), capacity),
      done_(gpu.device().take_event(device::EventKind::plain)) {}

void Slot::begin(const SlotUse& use) {
  overwritten_by_kernel_ = overwritten_by_copy_ = input_at_risk_ = false;
  uploaded_ = downloaded_ = crosses_bus_twice_ = splits_cache_lines_ = is_long_ = false;
  first_kernel_ = nullptr;
  main_output_ = unchecked_ = {};
  uploads_.clear();
  downloads_.clear();
  deliveries_.clear();
  arena_.rewind();
  if (gpu_.device().was_reset()) throw device::reset_fault();
  if (use.follow) {
    borrowed_stream_ = gpu_.device().borrow_stream(use.stream);
  } else if (own_stream_ == nullptr) {
    own_stream_ = gpu_.device().make_stream();
  }
  stream_ = use.follow ? borrowed_stream_.get() : own_stream_.get();
  use_ = use;
  timed_ = use.counted && gpu_.observer().wants_times();
  state_ = State::filling;
}

Shared<uint8_t> Slot::stage_bytes(size_t size, Path path, size_t skip) {
  const Arena::Piece piece = arena_.take(Arena::End::bottom, size, skip);
  uint8_t* host = arena_.on_host(piece);
  if (path == Path::mapped_slot) return {host, host};
  uint8_t* device = arena_.on_gpu(piece);
  add(uploads_, {device, host, size, true});
  return {host, device};
}

Shared<uint8_t> Slot::list_bytes(size_t size) {
  const Arena::Piece piece = arena_.take(Arena::End::bottom, size);
  const Shared<uint8_t> list = {arena_.on_host_in_the_open(piece),
                                arena_.on_gpu_in_the_open(piece)};
  add(uploads_, {list.device, list.host, size, true});
  return list;
}

Shared<uint8_t> Slot::result_bytes(size_t size, size_t skip, Path path) {
  const Arena::Piece piece = arena_.take(Arena::End::top, size, skip);
  uint8_t* host = arena_.on_host(piece);
  uint8_t* device = path == Path::mapped_slot ? host : arena_.on_gpu(piece);
  if (device != host) add(downloads_, {host, device, size, true});
  if (size > main_output_.size()) main_output_ = {device, size};
  return {host, device};
}

const uint8_t* Slot::input(const Input& buffer, size_t skip) {
  if (is_absent(buffer)) return nullptr;
  if (is_within_reach(buffer, use_, gpu_)) return buffer.data;
  const Path path = gpu_.method().way_in(MemoryKinds().add(buffer, skip), buffer.size);
  if (path == Path::direct) return buffer.data;
  if (path == Path::plain_copy) {
    uint8_t* device = scratch_bytes(buffer.size, skip);
    add(uploads_, {device, buffer.data, buffer.size, false});
    return device;
  }
  const Shared<uint8_t> staged = stage_bytes(buffer.size, path, skip);
  std::memcpy(staged.host, buffer.data, buffer.size);
  return staged.device;
}

uint8_t* Slot::output(const Output& buffer, size_t skip) {
  if (is_absent(buffer)) return nullptr;
  const Path path = is_within_reach(buffer, use_, gpu_)
                        ? Path::direct
                        : gpu_.method().way_out(MemoryKinds().add(buffer, skip), buffer.size);
  uint8_t* device = buffer.data;
  if (path == Path::plain_copy) {
    device = scratch_bytes(buffer.size, skip);
    add(downloads_, {buffer.data, device, buffer.size, false});
  } else if (path != Path::direct) {
    const Shared<uint8_t> staged = result_bytes(buffer.size, skip, path);
    deliveries_.push_back({buffer.data, staged.host, buffer.size, false});
    device = staged.device;
  }
  if (buffer.size > main_output_.size()) main_output_ = {device, buffer.size};
  return device;
}

std::pair<const uint8_t*, uint8_t*> Slot::through(const Input& in, const Output& out, size_t skip) {
  const size_t deliveries = deliveries_.size();
  const std::pair ends{input(in, skip), output(out, skip)};
  if (!is_absent(in) && in.data == out.data && deliveries_.size() == deliveries) {
    (ends.second == out.data ? overwritten_by_kernel_ : overwritten_by_copy_) = true;
  }
  crosses_bus_twice_ = !use_.staged && in.place == Place::pinned && out.place == Place::pinned;
  splits_cache_lines_ = (reinterpret_cast<uintptr_t>(ends.second) - skip) % cache_line_size != 0;
  return ends;
}

uint8_t* Slot::scratch_bytes(size_t size, size_t skip) {
  // A copy that joined the pieces on either side would write over this one.
  if (!uploads_.empty()) uploads_.back().joinable = false;
  return arena_.on_gpu(arena_.take(Arena::End::bottom, size, skip));
}

void Slot::expect_long_wait() {
  if (long_done_ == nullptr) long_done_ = gpu_.device().take_event(device::EventKind::sleeping);
  is_long_ = true;
}

const void* Slot::constants(const kernels::ConstantTable& table) {
  return table.size == 0 ? nullptr : gpu_.device().constants(table, *stream_);
}

const kernels::Kernel& Slot::variant_of(const kernels::Kernel& kernel) const {
  return gpu_.device().variant_of(kernel);
}

void Slot::launch_bytes(const kernels::Kernel& kernel, unsigned blocks, const void* params,
                        size_t size) {
  const kernels::Kernel& variant = variant_of(kernel);
  if (size != variant.params_size)
    fail(GPUCRYPT_ERROR_INTERNAL, "wrong parameters: {}", kernel.name);
  const bool first = first_kernel_ == nullptr;
  // Under zero-copy only a key's tables are ever copied, and they count as part of the kernel.
  uploaded_ |= first && !uploads_.empty() && gpu_.method().slot_path() != Path::mapped_slot;
  if (first) mark(uploaded_ ? upload_start : compute_start);
  flush(uploads_);
  if (first && uploaded_) mark(compute_start);
  const bool is_checked = !unchecked_.empty();
  stream_->launch({variant, blocks, params, is_checked ? unchecked_ : main_output_, is_checked});
  input_at_risk_ |= overwritten_by_kernel_;
  if (first) first_kernel_ = variant.name;
  if (use_.counted) gpu_.observer().launched();
}

void Slot::add(std::vector<Copy>& copies, const Copy& copy) {
  if (copy.size == 0) return;
  // Neighbours join, with the padding between them.
  if (!copies.empty() && copies.back().joinable && copy.joinable) {
    Copy& last = copies.back();
    const uint8_t* begin = std::min(last.from, copy.from);
    const size_t joined = std::max(last.from + last.size, copy.from + copy.size) - begin;
    if (joined <= last.size + copy.size + 2 * Arena::slack(kib * kib)) {
      last = {std::min(last.to, copy.to), begin, joined, true};
      return;
    }
  }
  copies.push_back(copy);
}

void Slot::flush(std::vector<Copy>& copies) {
  for (const Copy& copy : copies) {
    stream_->copy(copy.to, copy.from, copy.size);
    input_at_risk_ |= overwritten_by_copy_ && &copies == &downloads_ && !copy.joinable;
  }
  copies.clear();
}

void Slot::mark(Phase phase) {
  if (!timed_) return;
  if (marks_[phase] == nullptr) marks_[phase] = gpu_.device().take_event(device::EventKind::timed);
  stream_->record(*marks_[phase]);
}

void Slot::submit() {
  timed_ &= first_kernel_ != nullptr;
  mark(download_start);
  downloaded_ = !downloads_.empty();
  flush(downloads_);
  if (downloaded_) mark(download_end);
  arena_.enqueue_gpu_wipe(*stream_);
  if (use_.async) arena_.enqueue_pinned_wipe(*stream_);
  stream_->record(done());
  state_ = State::in_flight;
}

void Slot::finish() {
  done().wait();
  if (timed_) report_times();
  state_ = State::ready;
  for (const Copy& copy : deliveries_) {
    use_.bulk ? copy_in_bulk(copy.from, copy.to, copy.size)
              : (void)std::memcpy(copy.to, copy.from, copy.size);
  }
}

void Slot::report_times() {
  const auto between = [&](Phase from, Phase to) {
    return marks_[to]->milliseconds_since(*marks_[from]);
  };
  const Phase first = uploaded_ ? upload_start : compute_start;
  gpu_.observer().finished(gpu_,
                           {.kernel = first_kernel_,
                            .stream = stream_->number(),
                            .start = marks_[first]->milliseconds_since(gpu_.start_event()),
                            .upload = uploaded_ ? between(upload_start, compute_start) : 0,
                            .compute = between(compute_start, download_start),
                            .download = downloaded_ ? between(download_start, download_end) : 0});
}

void Slot::clean() noexcept {
  // Nothing may still be writing when the caller, or the CPU, gets the buffers back. The stream of
  // an asynchronous task may no longer exist, but its event has been waited for.
  if (state_ == State::filling || (state_ == State::in_flight && !use_.async)) {
    attempt([this] { arena_.enqueue_gpu_wipe(*stream_); });
    attempt([this] { stream_->synchronize(); });
  }
  arena_.wipe_host();
  state_ = State::free;
}

}  // namespace gpucrypt::transfer
