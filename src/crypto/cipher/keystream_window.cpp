#include "src/crypto/cipher/keystream_window.h"

#include "src/base/process.h"
#include "src/crypto/cipher/cipher_work.h"
#include "src/transfer/pipeline.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

constexpr size_t first_size = 32 * kib;
constexpr size_t growth = 4;

}  // namespace

void KeystreamWindow::Dropper::operator()(KeystreamWindow* window) const noexcept {
  if (window->is_ours()) delete window;
}

KeystreamWindow::KeystreamWindow(std::shared_ptr<transfer::Resources> resources,
                                 const CipherKey& key, const Position& start)
    : resources_(std::move(resources)),
      key_(key),
      generation_(fork_generation()),
      ahead_{start.iv},
      wanted_(std::min(first_size, 2 * resources_->buffer_size)),
      consumed_(start.used) {}

bool KeystreamWindow::is_ours() const { return generation_ == fork_generation() && !is_exiting(); }

size_t KeystreamWindow::apply(const uint8_t* in, uint8_t* out, size_t size) {
  if (!is_ours() || settings_ != &settings()) return 0;
  // With its keystream gone, the window turns at once, which reports the fault.
  if (gpu_ != nullptr && gpu_->device().was_reset()) available_ = consumed_;
  size_t done = 0;
  while (done < size && (consumed_ < available_ || turn())) {
    const size_t length = std::min(size - done, available_ - consumed_);
    xor_bytes(in + done, current_.keystream + consumed_, out + done, length);
    consumed_ += length;
    done += length;
  }
  return done;
}

bool KeystreamWindow::turn() {
  const bool first = gpu_ == nullptr;
  if (first && !attempt([this] { gpu_ = resources_->devices.usable().front(); })) return false;
  try {
    if (gpu_->is_retired()) return false;
    if (first) {
      transfer::self_test(*resources_, *gpu_, CipherWork(key_, {}, {}, {}));
      if (!fill(next_)) return false;
    }
    // Queued before the wait, so that the device never idles.
    if (!fill(current_)) return false;
    next_.slot->finish();
  } catch (const device::Fault& fault) {
    gpu_->report(fault);
    if (settings().policy != Policy::gpu || is_exiting()) return false;
    fail(fault.status(), "the GPU failed: {}", fault.what());
  }
  std::swap(current_, next_);
  consumed_ -= available_;
  available_ = current_.room;
  return true;
}

bool KeystreamWindow::fill(Half& half) {
  if (half.room < wanted_) {
    if (transfer::SlotHandle larger = resources_->slots.try_acquire_long_term(*gpu_, wanted_)) {
      half = {std::move(larger), wanted_};
    }
  }
  if (half.slot == nullptr) return false;
  half.slot->begin({});
  const auto made = half.slot->result<uint8_t>(half.room);
  launch_cipher(*half.slot, key_, ahead_, {nullptr, made.device, half.room, 0});
  half.slot->submit();
  half.keystream = made.host;
  advance(key_.algorithm().mode, ahead_, half.room);
  wanted_ = std::min(growth * half.room, 2 * resources_->buffer_size);
  return true;
}

}  // namespace gpucrypt
