// The process's settings. A change makes a new snapshot, so readers take no lock.
#pragma once

#include <atomic>
#include <bitset>
#include <optional>

#include "src/algorithms/algorithm.h"
#include "src/algorithms/signature_rows.h"
#include "src/device/emulated/backend.h"
#include "src/runtime/settings/cpu_reason.h"
#include "src/transfer/methods/method.h"

namespace gpucrypt {

enum class DeviceKind { cuda, emulated, none };
enum class Policy { automatic, gpu, cpu };

// The value of CIPHERS or DIGESTS: a set that a word stands for, and algorithms given by name. What
// a word means is up to each front end.
struct Offer {
  enum class Preset { none, standard, system, all };

  Preset preset = Preset::standard;
  std::bitset<algorithm_count> listed;
};

// Calls on host memory below this size go to the CPU without asking the router.
struct Shortcut {
  size_t below = 0;
  Reason reason = Reason::small;
};

struct Settings {
  DeviceKind device_kind = DeviceKind::cuda;
  bool all_devices = false;
  std::vector<int> devices;
  device::emulated::Options emulation;
  const transfer::Method* transfer = nullptr;
  size_t buffer_size = 0;
  size_t memory_limit = 0;
  unsigned threads = 0;
  unsigned all_threads = 0;  // for calls that gain from every core: age files, signing
  Policy policy = Policy::automatic;
  PerAlgorithm<std::optional<size_t>> thresholds;
  bool gpu_pointers = false;
  Offer ciphers;
  Offer digests;
  std::bitset<signature_family_names.size()> signatures;
  bool verbose = false;
  bool quiet = false;
  std::string trace;  // empty, "-" for standard error, or a file
  std::string stats;
  double stats_interval = 0;  // seconds; 0 is off

  // A bad value from a source that could not refuse it. Every operation raises it.
  std::string error;

  // By algorithm, for work that has a kernel; and for work that has none.
  PerAlgorithm<Shortcut> shortcuts;
  Shortcut serial_shortcut;

  // In the order of setting_definitions().
  struct Value {
    std::string text;
    const char* source;
    bool operator==(const Value&) const = default;
  };
  std::vector<Value> values;

  bool signs(SignatureFamily family) const { return signatures[static_cast<size_t>(family)]; }

  void raise_error() const {
    if (!error.empty()) fail(GPUCRYPT_ERROR_SETTING, "{}", error);
  }
};

// Reads the environment, again if it has been read before.
const Settings& load_settings();

// Counts the changes that need the devices restarted.
unsigned device_settings_epoch();

namespace settings_state {
inline std::atomic<const Settings*> current{nullptr};
}

// The snapshot stays valid for good.
inline const Settings& settings() {
  const Settings* known = settings_state::current.load(std::memory_order_acquire);
  return known != nullptr ? *known : load_settings();
}

}  // namespace gpucrypt
