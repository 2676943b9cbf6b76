// The process's devices: started on demand, restarted when their settings change, and out of
// bounds to a child that was forked after they had started.
#pragma once

#include <optional>

#include "src/runtime/settings/cpu_reason.h"
#include "src/transfer/resources.h"

namespace gpucrypt {

enum class DeviceState { idle, starting, ready, absent };

// Takes no lock. A `ready` device set may still have failed since.
DeviceState device_state();

// Why this process must not touch a device at all, if it must not.
std::optional<Reason> device_ban();

// The device set for the current settings, not yet started. Throws under a ban or a bad setting.
std::shared_ptr<transfer::Resources> current_resources();

// Waits for the devices. The first throws, with the reason, if none is usable; the second then
// gives null.
std::shared_ptr<transfer::Resources> start_devices();
std::shared_ptr<transfer::Resources> try_start_devices();

void start_devices_in_background();

bool has_opened_a_device();

// Settles the asynchronous calls that have ended, for the statistics.
void collect_finished_work();

// Starts nothing.
device::Location locate_address(const void* address);

}  // namespace gpucrypt
