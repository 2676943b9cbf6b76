#include "src/transfer/resident/resident_pool.h"

#include <algorithm>
#include <bit>

#include "src/base/bytes.h"
#include "src/base/process.h"
#include "src/base/secret.h"
#include "src/transfer/resident/per_device.h"

namespace gpucrypt::transfer {
namespace {

constexpr size_t largest_upload = 4 * kib;

}  // namespace

ResidentBlock::ResidentBlock(ResidentPool& pool, size_t size)
    : pool_(pool),
      size_(std::bit_ceil(size)),
      data_(pool.take(size_)),
      generation_(fork_generation()) {}

ResidentBlock::~ResidentBlock() {
  // In a forked child the memory is still the parent's.
  if (generation_ == fork_generation()) attempt([this] { pool_.give_back(data_, size_, users_); });
}

void ResidentBlock::add_user(LastUse& user) {
  const std::lock_guard lock(lock_);
  if (std::find(users_.begin(), users_.end(), &user) == users_.end()) users_.push_back(&user);
}

ResidentPool& ResidentPool::of(const std::shared_ptr<device::Device>& device) {
  return per_device<ResidentPool>(device);
}

uint8_t* ResidentPool::take(size_t size) {
  {
    const std::lock_guard lock(lock_);
    // Blocks are wiped in order, so only the oldest of this size is worth asking about.
    const auto oldest = std::find_if(idle_.begin(), idle_.end(),
                                     [size](const Idle& each) { return each.size == size; });
    if (oldest != idle_.end() && oldest->wiped->is_done()) {
      uint8_t* data = oldest->data;
      idle_.erase(oldest);
      return data;
    }
  }
  return static_cast<uint8_t*>(device_->allocate(Place::gpu, size));
}

void ResidentPool::give_back(uint8_t* data, size_t size, std::span<LastUse* const> users) {
  const std::lock_guard lock(lock_);
  if (wipe_stream_ == nullptr) wipe_stream_ = device_->make_stream();
  for (LastUse* user : users) {
    const std::lock_guard user_lock(user->lock);
    wipe_stream_->wait_for(*user->event);
  }
  wipe_stream_->zero(data, size);
  device::PooledEvent wiped = device_->take_event(device::EventKind::plain);
  wipe_stream_->record(*wiped);
  idle_.push_back({data, size, std::move(wiped)});
}

device::Stream& ResidentPool::upload_stream() {
  if (upload_stream_ == nullptr) upload_stream_ = device_->make_stream();
  return *upload_stream_;
}

std::shared_ptr<ResidentBlock> ResidentPool::upload(std::span<const uint8_t> secret) {
  if (secret.size() > largest_upload) fail(GPUCRYPT_ERROR_INTERNAL, "a key is too large to upload");
  auto block = std::make_shared<ResidentBlock>(*this, secret.size());
  const std::lock_guard lock(upload_lock_);
  // From ordinary memory, the driver would leave a copy in a buffer of its own.
  if (staging_.data() == nullptr) staging_ = {*device_, largest_upload};
  const std::unique_ptr<uint8_t, void (*)(uint8_t*)> staged(
      staging_.data(), [](uint8_t* bytes) { wipe(bytes, largest_upload); });
  std::copy(secret.begin(), secret.end(), staged.get());
  upload_stream().copy(block->data(), staged.get(), secret.size());
  upload_stream().synchronize();
  return block;
}

const void* ResidentPool::constants(const kernels::ConstantTable& table) {
  const std::lock_guard lock(upload_lock_);
  const void* on_device = device_->constants(table, upload_stream());
  upload_stream().synchronize();
  return on_device;
}

}  // namespace gpucrypt::transfer
