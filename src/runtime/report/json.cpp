#include "src/runtime/report/json.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "config.h"
#include "src/algorithms/openssl_implementation.h"
#include "src/device/cuda/backend.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/statistics.h"
#include "src/runtime/settings/definitions.h"
#include "src/transfer/staging/arena.h"

namespace gpucrypt {
namespace {

using Json = nlohmann::ordered_json;

#if OPENSSL_VERSION_MAJOR < 4 && !defined(OPENSSL_NO_ENGINE)
constexpr bool has_engine = true;
#else
constexpr bool has_engine = false;
#endif

// A file name need not be UTF-8.
std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

const char* work_on_gpu(const Algorithm& algorithm) {
  switch (algorithm.mode) {
    case Mode::cbc:
      return "decryption; batches of encryption";
    case Mode::cfb:
      return "decryption";
    case Mode::ofb:
      return "nothing";
    case Mode::hash:
      return algorithm.needs_openssl ? "batches" : "single messages and batches";
    default:
      return "encryption and decryption";
  }
}

void describe_devices(Json& description) {
  Json& devices = description["devices"] = Json::array();
  Json& reason = description["no_device_reason"];
  const auto list = [&] {
    const auto devices = current_devices();
    catching([] { start_devices(); }, [&](gpucrypt_status, const char* cause) { reason = cause; });
    for (const transfer::Gpu* gpu : devices->opened()) {
      const device::Properties& device = gpu->properties();
      devices.push_back({{"index", device.index},
                         {"name", device.name},
                         {"compute_capability", text(device.major, ".", device.minor)},
                         {"sms", device.sms},
                         {"integrated", device.integrated},
                         {"can_map_host_memory", device.can_map_host_memory},
                         {"shared_memory", device.shared_memory},
                         {"transfer", gpu->method().name()},
                         {"failed", gpu->is_retired()}});
    }
  };
  catching(list, [&](gpucrypt_status, const char* cause) { reason = cause; });
}

}  // namespace

std::string statistics_json() {
  const auto counts = total_byte_counts();
  Json by_algorithm = Json::object();
  uint64_t all_gpu = 0;
  uint64_t all_cpu = 0;
  for (const Algorithm& algorithm : algorithms()) {
    const auto& row = (*counts)[algorithm.index];
    Json reasons = Json::object();
    uint64_t cpu = 0;
    for (size_t reason = 0; reason < reason_names.size(); ++reason) {
      if (row[reason] != 0) reasons[reason_names[reason]] = row[reason];
      cpu += row[reason];
    }
    if (cpu + row[gpu_column] == 0) continue;
    by_algorithm[algorithm.name] = {
        {"gpu_bytes", row[gpu_column]}, {"cpu_bytes", cpu}, {"cpu_reasons", reasons}};
    all_gpu += row[gpu_column];
    all_cpu += cpu;
  }
  const DeviceTotals totals = device_totals();
  return one_line({{"pid", getpid()},
                   {"device", totals.device},
                   {"transfer", totals.transfer},
                   {"gpu_bytes", all_gpu},
                   {"cpu_bytes", all_cpu},
                   {"launches", totals.launches},
                   {"faults", totals.faults},
                   {"buffer_bytes", transfer::arena_totals().host_bytes.load()},
                   {"upload_ms", totals.upload_ms},
                   {"kernel_ms", totals.kernel_ms},
                   {"download_ms", totals.download_ms},
                   {"algorithms", by_algorithm}});
}

std::string description_json() {
  Json description = {{"version", PACKAGE_VERSION},
                      {"openssl", OpenSSL_version(OPENSSL_VERSION)},
                      {"cuda", device::cuda::is_built()},
                      {"devices", nullptr},
                      {"no_device_reason", nullptr}};
  describe_devices(description);
  const auto definitions = setting_definitions();
  for (size_t i = 0; i < definitions.size(); ++i) {
    description["settings"][definitions[i].name] = {{"value", settings().values[i].text},
                                                    {"source", settings().values[i].source},
                                                    {"accepts", definitions[i].accepts},
                                                    {"help", definitions[i].help}};
  }
  for (const Algorithm& algorithm : algorithms()) {
    if (!is_available(algorithm)) continue;
    constexpr const char* kinds[] = {"", "cipher", "aead", "hash"};
    description["algorithms"].push_back({{"name", algorithm.name},
                                         {"kind", kinds[algorithm.kind()]},
                                         {"engine", has_engine && engine_lists(algorithm)},
                                         {"provider", provider_offers(algorithm)},
                                         {"gpu", work_on_gpu(algorithm)}});
  }
  return one_line(description);
}

std::string timeline_event(const char* name, int device, unsigned stream, double start,
                           double length) {
  return one_line({{"name", name},
                   {"ph", "X"},
                   {"pid", device},
                   {"tid", stream},
                   {"ts", 1000 * start},
                   {"dur", 1000 * length}});
}

}  // namespace gpucrypt
