#include <nlohmann/json.hpp>

#include "src/cli/commands/commands.h"
#include "src/cli/support/library.h"

namespace gpucrypt::cli {
namespace {

using Json = nlohmann::ordered_json;

struct InfoOptions {
  bool json = false;
};

std::string text(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void print_devices(const Json& description) {
  const Json& reason = description.at("no_device_reason");
  if (!reason.is_null()) {
    std::printf("No device (%s).\n", text(reason).c_str());
    std::puts("Unless ROUTE is gpu, the CPU does the work.");
  }
  for (const Json& device : description.at("devices")) {
    const auto field = [&](const char* key) { return text(device.at(key)); };
    std::printf("Device %s: %s%s\n", field("index").c_str(), field("name").c_str(),
                device.at("failed") == true ? " (FAILED)" : "");
    for (const auto& [label, key] : {std::pair{"compute capability", "compute_capability"},
                                     {"SMs", "sms"},
                                     {"shared memory a block", "shared_memory"},
                                     {"integrated", "integrated"},
                                     {"can map host memory", "can_map_host_memory"},
                                     {"transfer method", "transfer"}}) {
      std::printf("  %-22s %s\n", label, field(key).c_str());
    }
  }
}

void print_settings(const Json& settings) {
  constexpr const char* format = "%-14s %-12s %-12s %s\n";
  std::printf(format, "Setting", "Value", "From", "Accepts");
  for (const auto& [name, setting] : settings.items()) {
    std::printf(format, name.c_str(), text(setting.at("value")).c_str(),
                text(setting.at("source")).c_str(), text(setting.at("accepts")).c_str());
  }
}

void print_algorithms(const Json& algorithms) {
  constexpr const char* format = "%-18s %-7s %-7s %-9s %s\n";
  std::printf(format, "Algorithm", "Kind", "Engine", "Provider", "On the GPU");
  for (const Json& each : algorithms) {
    std::printf(format, text(each.at("name")).c_str(), text(each.at("kind")).c_str(),
                text(each.at("engine")).c_str(), text(each.at("provider")).c_str(),
                text(each.at("gpu")).c_str());
  }
}

void declare(Arguments& arguments, InfoOptions& options) {
  arguments.flag("--json", options.json, "Print JSON");
}

int run(const InfoOptions& options) {
  const Json description = Json::parse(library_json(gpucrypt_describe));
  if (options.json) {
    std::puts(description.dump(2).c_str());
    return 0;
  }
  std::printf("gpucrypt %s, built %s CUDA, on %s\n\n", text(description.at("version")).c_str(),
              description.at("cuda") == true ? "with" : "without",
              text(description.at("openssl")).c_str());
  print_devices(description);
  std::puts("");
  print_settings(description.at("settings"));
  std::puts("");
  print_algorithms(description.at("algorithms"));
  return 0;
}

}  // namespace

Command info_command() {
  return make_command("info", "Show the devices, settings and algorithms", declare, run);
}

}  // namespace gpucrypt::cli
