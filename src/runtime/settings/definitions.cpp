#include "src/runtime/settings/definitions.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "src/base/cores.h"
#include "src/base/values.h"

namespace gpucrypt {
namespace {

using device::emulated::FaultKind;
using std::string_view;

constexpr size_t longest_value = 4096;
constexpr unsigned most_devices = 64;
constexpr unsigned most_threads = 256;

// Words match in any letter case, with or without their hyphens.
bool is_word(string_view value, string_view word) {
  const auto plain = [](string_view string) {
    std::string letters = lower_case(trimmed(string));
    std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
    return letters;
  };
  return plain(value) == plain(word);
}

template <class T>
bool parse_choice(string_view value, std::initializer_list<std::pair<string_view, T>> choices,
                  T& result) {
  for (const auto& [word, meaning] : choices) {
    if (is_word(value, word)) return result = meaning, true;
  }
  return false;
}

bool parse_switch(string_view value, bool& result) {
  const std::optional<bool> on = switch_from_text(value);
  if (on) result = *on;
  return on.has_value();
}

template <class T>
bool parse_number(string_view value, T least, T most, T& result) {
  value = trimmed(value);
  const auto [end, error] = std::from_chars(value.begin(), value.end(), result);
  return error == std::errc() && end == value.end() && result >= least && result <= most;
}

bool parse_size(string_view value, size_t bare_unit, size_t least, size_t most, size_t& result) {
  const std::optional<size_t> size = size_from_text(value, bare_unit);
  if (size) result = *size;
  return size && least <= *size && *size <= most;
}

// "name:rest"; without a colon there is no rest.
std::pair<string_view, std::optional<string_view>> cut_at_colon(string_view value) {
  const size_t colon = value.find(':');
  if (colon == string_view::npos) return {value, std::nullopt};
  return {value.substr(0, colon), value.substr(colon + 1)};
}

bool parse_device(string_view value, Settings& settings) {
  const auto [word, count] = cut_at_colon(value);
  if (is_word(word, "emulated")) {
    settings.device_kind = DeviceKind::emulated;
    settings.all_devices = true;
    return !count || parse_number<int>(*count, 1, most_devices, settings.emulation.devices);
  }
  if (is_word(value, "none")) return settings.device_kind = DeviceKind::none, true;
  if (is_word(value, "all")) return settings.all_devices = true;
  if (is_word(value, "auto")) return true;
  for (const string_view item : split(value, ", ")) {
    int index = 0;
    if (!parse_number<int>(item, 0, most_devices - 1, index)) return false;
    auto& devices = settings.devices;
    if (std::find(devices.begin(), devices.end(), index) == devices.end()) devices.push_back(index);
  }
  return !settings.devices.empty();
}

bool parse_route(string_view value, Settings& settings) {
  return parse_choice(value,
                      {{"auto", Policy::automatic}, {"gpu", Policy::gpu}, {"cpu", Policy::cpu}},
                      settings.policy);
}

bool parse_transfer(string_view value, Settings& settings) {
  return parse_choice<const transfer::Method*>(value,
                                               {{"auto", nullptr},
                                                {"pinned", &transfer::pinned_method()},
                                                {"zero-copy", &transfer::zero_copy_method()},
                                                {"pageable", &transfer::pageable_method()}},
                                               settings.transfer);
}

bool parse_threads(string_view value, Settings& settings) {
  const bool automatic = is_word(value, "auto");
  if (automatic) {
    settings.threads = std::min(8U, core_count());
  } else if (!parse_number(value, 1U, most_threads, settings.threads)) {
    return false;
  }
  settings.all_threads = automatic ? std::min(32U, core_count()) : settings.threads;
  return true;
}

const Algorithm& algorithm_in_list(string_view name) {
  const Algorithm* algorithm = find_algorithm(name);
  if (algorithm == nullptr)
    fail(GPUCRYPT_ERROR_SETTING, "there is no algorithm {}", in_quotes(name));
  return *algorithm;
}

bool parse_threshold(string_view value, Settings& settings) {
  if (is_word(value, "auto")) return true;
  std::optional<size_t> general;
  const std::vector<string_view> items = split(value, ",");
  for (const string_view item : items) {
    const auto [name, rest] = cut_at_colon(item);
    size_t size = 0;
    if (!parse_size(rest.value_or(name), 1, 0, 1024 * gib, size)) return false;
    // "1,000" is no pair of sizes.
    if (!rest && general) return false;
    (rest ? settings.thresholds[algorithm_in_list(name).index] : general) = size;
  }
  for (auto& threshold : settings.thresholds) {
    if (!threshold) threshold = general;
  }
  return !items.empty();
}

bool parse_offer(string_view value, bool digests, Offer& offer) {
  using Preset = Offer::Preset;
  bool has_preset = false;
  offer.preset = Preset::none;
  for (const string_view name : split(value, ",: ")) {
    if (parse_choice(name,
                     {{"default", Preset::standard},
                      {"system", Preset::system},
                      {"all", Preset::all},
                      {"none", Preset::none}},
                     offer.preset)) {
      if (std::exchange(has_preset, true) || (digests && offer.preset == Preset::system))
        return false;
      continue;
    }
    const Algorithm& algorithm = algorithm_in_list(name);
    if (!(digests ? algorithm.is_hash() : algorithm.encrypts())) return false;
    offer.listed.set(algorithm.index);
  }
  return has_preset || offer.listed.any();
}

bool parse_signatures(string_view value, Settings& settings) {
  if (is_word(value, "none")) return true;
  if (is_word(value, "all")) return settings.signatures.set(), true;
  for (const string_view name : split(value, ",: ")) {
    const auto& names = signature_family_names;
    const auto* found = std::find_if(names.begin(), names.end(),
                                     [&](const char* each) { return is_word(name, each); });
    if (found == names.end()) return false;
    settings.signatures.set(found - names.begin());
  }
  return settings.signatures.any();
}

bool parse_trace(string_view value, Settings& settings) {
  bool on = false;
  settings.trace = parse_switch(value, on) ? (on ? "-" : "") : value;
  return true;
}

bool parse_stats(string_view value, Settings& settings) {
  bool on = false;
  settings.stats = parse_switch(value, on) ? "" : value;
  return !on;
}

bool parse_stats_interval(string_view value, Settings& settings) {
  if (switch_from_text(value) == false) return true;
  return parse_number(value, 0.01, 86400.0, settings.stats_interval);
}

bool parse_fault(string_view value, Settings& settings) {
  if (is_word(value, "none")) return true;
  const auto [kind, count] = cut_at_colon(value);
  return parse_choice(kind,
                      {{"start", FaultKind::start},
                       {"alloc", FaultKind::alloc},
                       {"copy", FaultKind::copy},
                       {"launch", FaultKind::launch},
                       {"wait", FaultKind::wait},
                       {"partial", FaultKind::partial},
                       {"corrupt", FaultKind::corrupt}},
                      settings.emulation.fault) &&
         parse_number(count.value_or(""), 1U, ~0U, settings.emulation.fault_at);
}

bool parse_emulation(string_view value, Settings& settings) {
  if (is_word(value, "default")) return true;
  auto& options = settings.emulation;
  const std::vector<string_view> items = split(value, ",");
  return !items.empty() && std::all_of(items.begin(), items.end(), [&](string_view item) {
    const auto [word, rest] = cut_at_colon(item);
    if (is_word(item, "blocking")) return options.blocking = true;
    if (is_word(item, "no-mapping")) return options.can_map_host_memory = false, true;
    if (is_word(word, "reorder")) {
      return parse_number(rest.value_or("1"), 0U, ~0U, options.reorder_seed.emplace());
    }
    return is_word(word, "shared") &&
           parse_size(rest.value_or(""), 1, kib, mib, options.shared_memory);
  });
}

constexpr const char* a_switch = "1 or 0, on or off, yes or no";

// The engine numbers its commands in this order, which starts as engine-cuda's did.
constexpr SettingDefinition definitions[] = {
    {"VERBOSE", "off", a_switch, "report the device and the timings on standard error", false,
     [](string_view value, Settings& s) { return parse_switch(value, s.verbose); }},
    {"QUIET", "off", a_switch, "print nothing at all", false,
     [](string_view value, Settings& s) { return parse_switch(value, s.quiet); }},
    {"BUFFER_SIZE", "1M", "a size from 1K to 1G; a bare number is KiB",
     "the size of the chunks that host memory is staged in", true,
     [](string_view value, Settings& s) {
       return parse_size(value, kib, kib, gib, s.buffer_size);
     }},
    {"DEVICE", "auto", "auto, all, none, an index, a list of indexes, emulated or emulated:N",
     "which GPUs to use", true, parse_device},
    {"ROUTE", "auto", "auto, gpu or cpu", "where calls run", false, parse_route},
    {"TRANSFER", "auto", "auto, pinned, zero-copy or pageable", "how host memory reaches the GPU",
     true, parse_transfer},
    {"THREADS", "auto", "auto or a number from 1 to 256", "the most threads that one call uses",
     false, parse_threads},
    {"MEMORY_LIMIT", "256M", "a size from 1M to 1024G",
     "the cap on gpucrypt's pinned buffers, and on its GPU buffers", true,
     [](string_view value, Settings& s) {
       return parse_size(value, 1, mib, 1024 * gib, s.memory_limit);
     }},
    {"THRESHOLD", "auto", "auto, a size up to 1024G, or a list of name:size",
     "calls of at least this size use the GPU, and others do not", false, parse_threshold},
    {"GPU_POINTERS", "off", a_switch, "let EVP calls through the provider take GPU pointers", false,
     [](string_view value, Settings& s) { return parse_switch(value, s.gpu_pointers); }},
    {"CIPHERS", "DEFAULT", "DEFAULT, SYSTEM, ALL, NONE or a list of names",
     "the ciphers offered to OpenSSL", false,
     [](string_view value, Settings& s) { return parse_offer(value, false, s.ciphers); }},
    {"DIGESTS", "DEFAULT", "DEFAULT, ALL, NONE or a list of names",
     "the digests offered to OpenSSL", false,
     [](string_view value, Settings& s) { return parse_offer(value, true, s.digests); }},
    {"TRACE", "off", "on, off or a file; a name ending in .json gets a timeline",
     "log each stream operation", false, parse_trace},
    {"STATS", "", "a file, or off", "append the statistics as a line of JSON when the process ends",
     false, parse_stats},
    {"FAULT", "none", "none, or start, alloc, copy, launch, wait, partial or corrupt with :N",
     "fail the Nth such operation of the emulated device", true, parse_fault},
    {"EMULATION", "default",
     "default, or a list of blocking, reorder:SEED, shared:SIZE, no-mapping",
     "how the emulated device behaves", true, parse_emulation},
    {"SIGNATURES", "NONE", "NONE, ALL or a list of rsa and slh-dsa",
     "the private keys that may go to the GPU", false, parse_signatures},
    {"STATS_INTERVAL", "off", "off, or seconds from 0.01 to 86400",
     "also append the statistics this often", false, parse_stats_interval},
};

}  // namespace

std::span<const SettingDefinition> setting_definitions() { return definitions; }

void parse_setting(const SettingDefinition& definition, string_view value, Settings& settings) {
  std::string detail;
  const auto parse = [&] { return definition.parse(trimmed(value), settings); };
  const auto keep_detail = [&](gpucrypt_status, const char* cause) {
    detail = text("{}; ", cause);
    return false;
  };
  if (value.size() <= longest_value && catching(parse, keep_detail)) return;
  fail(GPUCRYPT_ERROR_SETTING, "bad value {} for {}: {}it accepts {}", in_quotes(value),
       definition.name, detail, definition.accepts);
}

}  // namespace gpucrypt
