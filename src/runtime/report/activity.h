// Tells whoever reports the statistics that this process is counting. It may be a forked child.
#pragma once

#include <atomic>

namespace gpucrypt {

inline constinit std::atomic<void (*)() noexcept> activity_watcher{nullptr};

inline void note_activity() {
  if (const auto watcher = activity_watcher.load(std::memory_order_relaxed)) watcher();
}

}  // namespace gpucrypt
