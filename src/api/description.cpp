#include "src/api/description.h"

#include <openssl/crypto.h>

#include "config.h"
#include "src/crypto/cpu/implementation.h"
#include "src/device/cuda/backend.h"
#include "src/openssl/offer.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/json.h"
#include "src/runtime/settings/definitions.h"

namespace gpucrypt {
namespace {

#if OPENSSL_VERSION_MAJOR < 4 && !defined(OPENSSL_NO_ENGINE)
constexpr bool has_engine = true;
#else
constexpr bool has_engine = false;
#endif

const char* work_on_gpu(const Algorithm& algorithm) {
  const unsigned flags = algorithm.flags();
  if (algorithm.is_hash())
    return (flags & GPUCRYPT_TREE_HASH) != 0 ? "single messages and batches" : "batches";
  if ((flags & GPUCRYPT_SERIAL_DECRYPTION) != 0) return "nothing";
  if ((flags & GPUCRYPT_SERIAL_ENCRYPTION) == 0) return "encryption and decryption";
  return (flags & GPUCRYPT_CBC_BATCHES) != 0 ? "decryption; batches of encryption" : "decryption";
}

void describe_devices(Json& description) {
  Json& devices = description["devices"] = Json::array();
  Json& reason = description["no_device_reason"];
  const auto list = [&] {
    const auto resources = current_resources();
    catching([] { start_devices(); }, [&](gpucrypt_status, const char* cause) { reason = cause; });
    for (const transfer::Gpu* gpu : resources->devices.opened()) {
      const device::Properties& device = gpu->properties();
      devices.push_back({{"index", device.index},
                         {"name", device.name},
                         {"compute_capability", text("{}.{}", device.major, device.minor)},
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
                                         {"kind", kinds[algorithm.kind]},
                                         {"engine", has_engine && engine_lists(algorithm)},
                                         {"provider", provider_offers(algorithm)},
                                         {"gpu", work_on_gpu(algorithm)}});
  }
  return one_line(description);
}

}  // namespace gpucrypt
