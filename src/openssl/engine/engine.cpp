// Binding the ENGINE, and its control commands. Neither touches a device.
#include "src/openssl/engine/engine.h"

#include <deque>
#include <memory>

#include "src/base/process.h"
#include "src/openssl/engine/errors.h"
#include "src/openssl/engine/methods.h"
#include "src/openssl/signature/rsa_method.h"
#include "src/runtime/report/exit_report.h"
#include "src/runtime/report/statistics_json.h"
#include "src/runtime/report/stats_file.h"
#include "src/runtime/settings/definitions.h"
#include "src/runtime/settings/sources.h"

namespace gpucrypt::engine {
namespace {

constexpr unsigned so_path = ENGINE_CMD_BASE;
constexpr unsigned first_setting = so_path + 1;
constexpr unsigned dump_info = ENGINE_CMD_BASE + 100;

bool takes_no_value(std::string_view name) { return name == "VERBOSE" || name == "QUIET"; }

const ENGINE_CMD_DEFN* commands() {
  struct Table {
    Table() {
      entries.push_back({so_path, "SO_PATH", "accepted and ignored", ENGINE_CMD_FLAG_STRING});
      unsigned number = first_setting;
      for (const SettingDefinition& setting : setting_definitions()) {
        const bool bare = takes_no_value(setting.name);
        helps.push_back(bare ? setting.help : text("{} ({})", setting.help, setting.accepts));
        entries.push_back({number++, setting.name, helps.back().c_str(),
                           bare ? ENGINE_CMD_FLAG_NO_INPUT : ENGINE_CMD_FLAG_STRING});
      }
      entries.push_back({dump_info, "DUMP_INFO", "print the statistics so far on standard error",
                         ENGINE_CMD_FLAG_NO_INPUT});
      entries.push_back({});
    }

    std::deque<std::string> helps;
    std::vector<ENGINE_CMD_DEFN> entries;
  };
  static const Table& table = *new Table;
  return table.entries.data();
}

// The method is never taken away again, since OpenSSL could then make no RSA key at all.
void offer_rsa(ENGINE* engine) {
  if (settings().signs(SignatureFamily::rsa)) ENGINE_set_RSA(engine, rsa_method());
}

int control(ENGINE* engine, int command, long number, void* value, void (*callback)());

// OpenSSL matches the names of commands exactly, unless an engine answers every question about
// them itself. This passes the question to an engine that does not, with the name in upper case.
int describe_commands(int question, long number, void* value) {
  const std::unique_ptr<ENGINE, decltype(&ENGINE_free)> plain(ENGINE_new(), ENGINE_free);
  if (plain == nullptr) throw std::bad_alloc();
  ENGINE_set_cmd_defns(plain.get(), commands());
  ENGINE_set_ctrl_function(plain.get(), control);
  const bool by_name = question == ENGINE_CTRL_GET_CMD_FROM_NAME && value != nullptr;
  std::string name = by_name ? upper_case(static_cast<const char*>(value)) : "";
  return ENGINE_ctrl(plain.get(), question, number, by_name ? name.data() : value, nullptr);
}

int control(ENGINE* engine, int command, long number, void* value, void (* /*callback*/)()) {
  return guarded([&] {
    if (command >= ENGINE_CTRL_GET_FIRST_CMD_TYPE && command <= ENGINE_CTRL_GET_CMD_FLAGS) {
      return describe_commands(command, number, value);
    }
    const size_t index = command - first_setting;
    if (index < setting_definitions().size()) {
      const char* name = setting_definitions()[index].name;
      if (!takes_no_value(name) && value == nullptr)
        fail(GPUCRYPT_ERROR_SETTING, "{} needs a value", name);
      set_setting(SettingSource::configuration, name,
                  takes_no_value(name) ? "on" : static_cast<const char*>(value));
      offer_rsa(engine);
      follow_stats_interval();
    } else if (command == dump_info) {
      print_line(statistics_json());
    } else if (command != so_path) {
      fail(GPUCRYPT_ERROR_SETTING, "there is no control command {}", command);
    }
    return 1;
  });
}

}  // namespace
}  // namespace gpucrypt::engine

int gpucrypt_bind_engine_as(ENGINE* engine, const char* id) {
  using namespace gpucrypt::engine;
  return guarded([&] {
    gpucrypt::load_settings();
    gpucrypt::report_at_exit();
    gpucrypt::follow_stats_interval();
    prepare_methods();
    offer_rsa(engine);
    return ENGINE_set_id(engine, id) == 1 &&
           ENGINE_set_name(engine, "gpucrypt: ciphers and hashes on CUDA GPUs") == 1 &&
           ENGINE_set_cmd_defns(engine, commands()) == 1 &&
           ENGINE_set_flags(engine, ENGINE_FLAGS_MANUAL_CMD_CTRL) == 1 &&
           ENGINE_set_ctrl_function(engine, control) == 1 &&
           ENGINE_set_ciphers(engine, select_cipher) == 1 &&
           ENGINE_set_digests(engine, select_digest) == 1;
  });
}

GPUCRYPT_ENGINE_MODULE("gpucrypt")
