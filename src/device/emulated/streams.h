// The emulated devices' streams. Like real ones, they outlive a change of gpucrypt's settings.
#pragma once

#include <map>

#include "src/device/emulated/scheduler.h"

namespace gpucrypt::device::emulated {

class Streams {
 public:
  std::shared_ptr<Queue> make(int device, std::optional<unsigned> reorder_seed);

  // Gives the device a default stream, or lets the one it has behave as the seed says.
  void open_default(int device, std::optional<unsigned> reorder_seed);

  // Throws if the handle names no stream. `device` chooses among the default streams; if it is -1,
  // all of them are given.
  std::vector<std::shared_ptr<Queue>> find(void* handle, int device);

 private:
  std::mutex lock_;
  std::map<void*, std::weak_ptr<Queue>> made_;
  std::map<int, std::shared_ptr<Queue>> defaults_;
};

}  // namespace gpucrypt::device::emulated
