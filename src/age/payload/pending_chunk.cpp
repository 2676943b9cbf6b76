#include "src/age/payload/pending_chunk.h"

#include <thread>

#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/copy.h"

namespace gpucrypt::age {

PendingChunk::~PendingChunk() {
  // A forked child must leave the device alone.
  if (slot_ == nullptr || !device_ban()) return;
  (void)slot_.release();  // NOLINT(bugprone-unused-return-value)
}

void PendingChunk::append(const Input& piece, const Order& order) {
  if (!piece.on_host() && room_.on_host()) move_to_gpu(piece.device, order);
  if (room_.on_host()) {
    on_host_.resize(size_ + piece.size);
    room_ = {on_host_.data(), on_host_.size()};
  }
  copy_bytes(piece, room_.slice(size_, piece.size), order);
  size_ += piece.size;
}

void PendingChunk::clear() {
  wipe(on_host_.data(), on_host_.size());
  on_host_.clear();
  room_ = {};
  size_ = 0;
}

void PendingChunk::move_to_gpu(int device, const Order& order) {
  if (slot_ == nullptr || on_gpu_.device != device) {
    slot_.reset();
    resources_ = current_resources();
    transfer::Gpu& gpu = resources_->devices.gpu_at(device);
    for (bool may_pass = true; may_pass && slot_ == nullptr; std::this_thread::yield()) {
      may_pass = resources_->slots.is_contended();
      slot_ = resources_->slots.try_acquire_long_term(gpu, chunk_size);
      may_pass = may_pass || resources_->slots.is_contended();
    }
    if (slot_ == nullptr) {
      fail(GPUCRYPT_ERROR_MEMORY, "MEMORY_LIMIT leaves no room for another file's last chunk");
    }
    try {
      slot_->begin({});
      on_gpu_ = {slot_->scratch<uint8_t>(chunk_size), chunk_size, Place::gpu, device};
    } catch (const std::exception&) {
      slot_.reset();
      throw;
    }
  }
  copy_bytes(bytes(), on_gpu_.slice(0, size_), order);
  room_ = on_gpu_;
}

}  // namespace gpucrypt::age
