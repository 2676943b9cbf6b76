// What work runs on under one set of settings.
#pragma once

#include "src/transfer/devices/device_set.h"
#include "src/transfer/staging/slot_pool.h"

namespace gpucrypt::transfer {

struct Resources {
  Resources(DeviceSetConfig config, Observer& observer, size_t chunk_size, size_t memory_limit)
      : devices(std::move(config), observer), slots(memory_limit), buffer_size(chunk_size) {}

  DeviceSet devices;
  SlotPool slots;  // ends before the devices
  const size_t buffer_size;
};

}  // namespace gpucrypt::transfer
