// GPU memory that outlasts a call: key objects, and the workspaces of streams and graphs.
//
// Freeing GPU memory would wait for all that the device is running. So a block is wiped, after the
// work that still uses it, and kept for its next owner.
#pragma once

#include <list>
#include <span>

#include "src/device/device.h"

namespace gpucrypt::transfer {

// How far one stream has to run before it is done with the blocks that it has used.
struct LastUse {
  std::mutex lock;
  device::PooledEvent event;
};

class ResidentPool;

// Any thread may use it. Its end waits for nothing.
class ResidentBlock {
 public:
  ResidentBlock(ResidentPool& pool, size_t size);
  ResidentBlock(const ResidentBlock&) = delete;
  ResidentBlock& operator=(const ResidentBlock&) = delete;
  ~ResidentBlock();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }

  // The wipe will follow whatever `user` marks by then. It must outlive the block.
  void add_user(LastUse& user);

 private:
  ResidentPool& pool_;
  size_t size_;
  uint8_t* data_;
  unsigned generation_;
  std::mutex lock_;
  std::vector<LastUse*> users_;
};

// A device has one for good, whatever becomes of the settings.
class ResidentPool {
 public:
  static ResidentPool& of(const std::shared_ptr<device::Device>& device);

  explicit ResidentPool(std::shared_ptr<device::Device> device) : device_(std::move(device)) {}

  // These two work on a stream of their own and wait for it, so that any stream or graph may use
  // what they give.
  std::shared_ptr<ResidentBlock> upload(std::span<const uint8_t> secret);
  const void* constants(const kernels::ConstantTable& table);

 private:
  friend ResidentBlock;

  struct Idle {
    uint8_t* data;
    size_t size;
    device::PooledEvent wiped;
  };

  uint8_t* take(size_t size);
  void give_back(uint8_t* data, size_t size, std::span<LastUse* const> users);
  device::Stream& upload_stream();

  const std::shared_ptr<device::Device> device_;

  std::mutex lock_;
  std::list<Idle> idle_;
  std::unique_ptr<device::Stream> wipe_stream_;

  std::mutex upload_lock_;
  std::unique_ptr<device::Stream> upload_stream_;
  device::PinnedMemory<uint8_t> staging_;
};

}  // namespace gpucrypt::transfer
