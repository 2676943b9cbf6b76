#include <nlohmann/json.hpp>

#include "src/cli/commands/commands.h"
#include "src/cli/support/print.h"
#include "src/cli/support/statistics.h"

namespace gpucrypt::cli {
namespace {

using Json = nlohmann::ordered_json;

struct InfoOptions {
  bool json = false;
};

std::string shown(const Json& value) {
  if (value.is_boolean()) return value.get<bool>() ? "yes" : "no";
  if (value.is_null()) return "";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

void print_devices(const Json& description) {
  const Json& reason = description.at("no_device_reason");
  if (!reason.is_null()) {
    print("No device ({}).\n", shown(reason));
    print("Unless ROUTE is gpu, the CPU does the work.\n");
  }
  for (const Json& device : description.at("devices")) {
    const auto field = [&](const char* key) { return shown(device.at(key)); };
    print("Device {}: {}{}\n", field("index"), field("name"),
          device.at("failed") == true ? " (FAILED)" : "");
    for (const auto& [label, key] : {std::pair{"compute capability", "compute_capability"},
                                     {"SMs", "sms"},
                                     {"shared memory a block", "shared_memory"},
                                     {"integrated", "integrated"},
                                     {"can map host memory", "can_map_host_memory"},
                                     {"transfer method", "transfer"}}) {
      print("  {:<22} {}\n", label, field(key));
    }
  }
}

void print_settings(const Json& settings) {
  constexpr const char* format = "{:<14} {:<12} {:<12} {}\n";
  print(format, "Setting", "Value", "From", "Accepts");
  for (const auto& [name, setting] : settings.items()) {
    print(format, name, shown(setting.at("value")), shown(setting.at("source")),
          shown(setting.at("accepts")));
  }
}

void print_algorithms(const Json& algorithms) {
  constexpr const char* format = "{:<18} {:<7} {:<7} {:<9} {}\n";
  print(format, "Algorithm", "Kind", "Engine", "Provider", "On the GPU");
  for (const Json& each : algorithms) {
    print(format, shown(each.at("name")), shown(each.at("kind")), shown(each.at("engine")),
          shown(each.at("provider")), shown(each.at("gpu")));
  }
}

void declare(Arguments& arguments, InfoOptions& options) {
  arguments.flag("--json", options.json, "Print JSON");
}

int run(const InfoOptions& options) {
  const Json description = Json::parse(library_json(gpucrypt_describe));
  if (options.json) {
    print("{}\n", description.dump(2));
    return 0;
  }
  print("gpucrypt {}, built {} CUDA, on {}\n\n", shown(description.at("version")),
        description.at("cuda") == true ? "with" : "without", shown(description.at("openssl")));
  print_devices(description);
  print("\n");
  print_settings(description.at("settings"));
  print("\n");
  print_algorithms(description.at("algorithms"));
  return 0;
}

}  // namespace

Command info_command() {
  return make_command("info", "Show the devices, settings and algorithms", declare, run);
}

}  // namespace gpucrypt::cli
