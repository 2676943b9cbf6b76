// The C API's settings, statistics and list of algorithms.
#include <cstdlib>

#include "config.h"
#include "src/api/boundary.h"
#include "src/api/description.h"
#include "src/crypto/cpu/implementation.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/statistics_json.h"
#include "src/runtime/report/stats_file.h"
#include "src/runtime/settings/sources.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

namespace {

char* copy_for_caller(const std::string& original) {
  char* copy = strdup(original.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

const std::vector<gpucrypt_algorithm>& public_rows() {
  static const auto& rows = *[] {
    auto made = std::make_unique<std::vector<gpucrypt_algorithm>>();
    for (const Algorithm& row : algorithms()) {
      made->push_back({row.name.c_str(), row.kind, row.mode_name, row.key_size, row.iv_size,
                       row.block_size, row.digest_size, row.flags()});
    }
    return made.release();
  }();
  return rows;
}

}  // namespace

const char* gpucrypt_version() { return PACKAGE_VERSION; }

gpucrypt_status gpucrypt_set(const char* name, const char* value) {
  return guarded([&] {
    set_setting(SettingSource::program, &required(name, "the setting's name"),
                value == nullptr ? std::nullopt : std::optional<std::string_view>(value));
    follow_stats_interval();
  });
}

gpucrypt_status gpucrypt_get(const char* name, char** value) {
  return guarded([&] {
    char*& result = required(value, "the result") = nullptr;
    result = copy_for_caller(get_setting(&required(name, "the setting's name")));
  });
}

gpucrypt_status gpucrypt_start() { return guarded(warm_up_devices); }

gpucrypt_status gpucrypt_describe(char** json) {
  return guarded([&] {
    char*& result = required(json, "the result");
    settings().raise_error();
    result = copy_for_caller(description_json());
  });
}

gpucrypt_status gpucrypt_statistics(char** json) {
  return guarded([&] {
    char*& result = required(json, "the result");
    collect_finished_work();
    result = copy_for_caller(statistics_json());
  });
}

void gpucrypt_free_text(char* text) { std::free(text); }

const gpucrypt_algorithm* gpucrypt_algorithm_at(size_t index) {
  const gpucrypt_algorithm* found = nullptr;
  guarded([&] {
    for (const Algorithm& row : algorithms()) {
      if (is_available(row) && index-- == 0) found = &public_rows()[row.index];
    }
  });
  return found;
}

const gpucrypt_algorithm* gpucrypt_algorithm_named(const char* name) {
  const gpucrypt_algorithm* found = nullptr;
  guarded([&] {
    const Algorithm* row = find_algorithm(&required(name, "the algorithm's name"));
    if (row != nullptr && is_available(*row)) found = &public_rows()[row->index];
  });
  return found;
}
