// The process's devices: started on demand, restarted when their settings change, and out of
// bounds to a child that was forked after they had started.
#pragma once

#include <optional>

#include "src/runtime/settings/cpu_reason.h"
#include "src/transfer/resources.h"

namespace gpucrypt {

enum class DeviceState { idle, starting, ready, absent };

// For the calling thread's host data. A `ready` device may have failed since it started.
DeviceState device_state();

// Why this process must not touch a device at all, if it must not.
std::optional<Reason> device_ban();

// The device set for the current settings, not yet started. Throws under a ban or a bad setting.
std::shared_ptr<transfer::Resources> current_resources();

// Waits for the devices. The first throws, with the reason, if none is usable; the second then
// gives null.
std::shared_ptr<transfer::Resources> start_devices();
std::shared_ptr<transfer::Resources> try_start_devices();

// As start_devices(), but it waits for no back-off, and loads every kernel.
void warm_up_devices();

void start_devices_in_background();

// Settles the asynchronous calls that have ended, under these settings or earlier ones.
void collect_finished_work();

// Tells the device, if it is open, that a wait for one of the caller's streams has failed.
void report_stream_fault(void* stream, const device::Fault& fault);

// For the kind of device that the settings choose. It must not be asked under a ban.
const device::Inspector& inspector();

// The memory that begins at `address`, as far as `size` bytes need it. Starts nothing.
device::Location locate_address(const void* address, size_t size = 1);

}  // namespace gpucrypt
