#include "src/cli/bench/report.h"

#include <nlohmann/json.hpp>
#include <utility>

#include "src/base/cores.h"
#include "src/base/text.h"
#include "src/cli/support/sizes.h"

namespace gpucrypt::cli {
namespace {

using Json = nlohmann::ordered_json;

const char* direction_name(const Workload& work) {
  if (work.is_hash()) return "hash";
  return work.direction == GPUCRYPT_ENCRYPT ? "encrypt" : "decrypt";
}

double seconds_per_call(const CaseResult& row) {
  return row.result.timing.median / static_cast<double>(row.item.work.calls());
}

// OpenSSL's time for one call, with as many callers, where calls and not bytes are the cost.
std::optional<double> openssl_seconds_per_call(const CaseResult& row) {
  const auto& [item, result, error] = row;
  const std::optional<double> rate = item.callers == 1 ? result.one_core : result.all_cores;
  if (!rate || item.work.is_batch() || (item.callers != 1 && item.callers != core_count()))
    return {};
  return static_cast<double>(item.work.item * item.callers) / *rate;
}

class TableReport final : public Report {
 public:
  explicit TableReport(Machine machine) : machine_(std::move(machine)) {}

  std::string opening() override {
    std::string line =
        text("Device: {}. CPU: {} cores, {}.\n", machine_.device.empty() ? "none" : machine_.device,
             machine_.cores, machine_.openssl);
    line += machine_.emulated ? "THE DEVICE IS EMULATED: these figures are not speeds.\n" : "";
    return line +
           "Median GB/s; beside it OpenSSL on one core and on all, and a do-nothing kernel.\n\n" +
           text(case_format, "algorithm", "", "size", "place", "route") +
           text(result_format, "GB/s", "1 core", "all", "limit", "a call", "GPU") + "  notes\n";
  }

  std::string row(const CaseResult& row) override {
    const auto& [item, result, error] = row;
    std::string line = item.suite == suite_ ? "" : "[" + item.suite + "]\n";
    suite_ = item.suite;
    const std::string direction =
        item.work.is_hash() ? "" : std::string(direction_name(item.work), 3);
    line += text(case_format, item.work.algorithm->name, direction, rounded_size(item.work.size),
                 item.places.name, (error.empty() ? result.route : item.route));
    if (!error.empty()) return line + " FAILED: " + error + notes(row) + "\n";
    return line +
           text(result_format, rate_text(result.rate), rate_text(result.one_core),
                rate_text(result.all_cores), rate_text(result.limit),
                time_text(seconds_per_call(row)), text("{:.0f}%", 100 * result.gpu_share)) +
           notes(row) + "\n";
  }

  std::string file_row(const FileResult& row) override {
    std::string line;
    if (std::exchange(suite_, files_suite) != files_suite) {
      line = text("[{}]\n", files_suite) +
             text(file_format, "", "size", "time", "GB/s", "limit", "ratio", "GPU") + "\n";
    }
    if (!row.error.empty()) return line + text("{} FAILED: {}\n", row.work, row.error);
    const auto size = static_cast<double>(row.size);
    const std::optional<double>& limit = row.limit_seconds;
    return line +
           text(file_format, row.work, rounded_size(row.size), time_text(row.seconds),
                rate_text(size / row.seconds), limit ? rate_text(size / *limit) : "-",
                limit ? three_digits(*limit / row.seconds) : "-",
                text("{:.0f}%", 100 * row.gpu_share)) +
           text("  limit: {}; {} samples, buffers {}, peak resident {}\n", row.limit_work,
                row.samples, rounded_size(row.buffer_bytes), rounded_size(row.peak_resident_bytes));
  }

  std::string signature_row(const SignatureResult& row) override {
    std::string line;
    if (std::exchange(suite_, signatures_suite) != signatures_suite) {
      line =
          text("[{}]\n", signatures_suite) + text(signature_format, "", "batch", "time", "a second",
                                                  "1 core", "all", "kernel", "GPU", "");
    }
    if (!row.error.empty()) return line + text("{} FAILED: {}\n", row.algorithm, row.error);
    const auto whole = [](std::optional<double> rate) {
      return rate ? text("{:.{}f}", *rate, *rate < 100 ? 1 : 0) : "-";
    };
    return line + text(signature_format, row.algorithm, row.count, time_text(row.seconds),
                       whole(static_cast<double>(row.count) / row.seconds), whole(row.one_core),
                       whole(row.all_cores),
                       row.kernel_seconds ? time_text(*row.kernel_seconds) : "-",
                       text("{:.0f}%", 100 * row.gpu_share), row.key);
  }

  std::string closing() override { return ""; }

 private:
  static constexpr size_t least_threaded_size = 1 << 20;
  static constexpr const char* case_format = "{:<17} {:<3} {:>7} {:<13} {:<5}";
  static constexpr const char* file_format = "{:<28} {:>8} {:>8} {:>6} {:>6} {:>6} {:>4}";
  static constexpr const char* signature_format =
      "{:<18} {:>7} {:>8} {:>9} {:>7} {:>7} {:>8} {:>4}  {}\n";
  static constexpr const char* result_format = " {:>6} {:>6} {:>6} {:>6} {:>8} {:>4}";

  static std::string three_digits(double value) {
    const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : value >= 0.9995 ? 2 : 3;
    return text("{:.{}f}", value, decimals);
  }

  static std::string rate_text(std::optional<double> rate) {
    return rate ? three_digits(*rate / 1e9) : "-";
  }

  static std::string time_text(double seconds) {
    if (seconds < 1e-6) return three_digits(seconds * 1e9) + " ns";
    if (seconds < 1e-3) return three_digits(seconds * 1e6) + " us";
    return seconds < 1 ? three_digits(seconds * 1e3) + " ms" : three_digits(seconds) + " s";
  }

  // Whatever is not the default.
  static std::string notes(const CaseResult& row) {
    const auto& [item, result, error] = row;
    std::string line;
    const auto note = [&](const std::string& words) {
      line += (line.empty() ? "  " : ", ") + words;
    };
    if (item.work.shape != Shape::call) {
      note(shape_names[static_cast<size_t>(item.work.shape)] +
           (" of " + rounded_size(item.work.item)));
    }
    if (item.front_end != FrontEnd::api) note(front_end_names[static_cast<size_t>(item.front_end)]);
    if (!item.transfer.empty()) note(item.transfer);
    if (!item.staging_threads.empty()) note(item.staging_threads + " staging threads");
    if (item.callers > 1) note(text("{} callers", item.callers));
    if (item.fixed_data) note("fixed data");
    if (item.offset != 0) note(text("offset {}", item.offset));
    if (item.is_asynchronous) note("async");
    if (item.fresh_calls != 0) {
      note(text("after {} into fresh pages", item.fresh_calls));
      if (result.limit) note(text("{:.2f} of the best route", result.rate / *result.limit));
    }
    if (result.kernel_seconds) note("kernel " + time_text(*result.kernel_seconds));
    if (result.enqueue_seconds) note("enqueued in " + time_text(*result.enqueue_seconds));
    if (result.cpu_seconds_per_byte && item.places.on_host() &&
        item.work.size >= least_threaded_size) {
      note("CPU " + time_text(*result.cpu_seconds_per_byte * 1e9) + "/GB");
    }
    if (const auto alone = openssl_seconds_per_call(row);
        alone && *alone < 1e-6 && result.gpu_share == 0) {
      note(text("{:+.1f} ns", (seconds_per_call(row) - *alone) * 1e9));
      note(text("{:.2f} of OpenSSL", *alone / seconds_per_call(row)));
    }
    return line;
  }

  Machine machine_;
  std::string suite_;
};

class JsonReport final : public Report {
 public:
  explicit JsonReport(Machine machine) : machine_(std::move(machine)) {}

  std::string opening() override {
    const Json machine = {{"version", gpucrypt_version()},
                          {"openssl", machine_.openssl},
                          {"device", or_null(machine_.device)},
                          {"emulated", machine_.emulated},
                          {"cores", machine_.cores}};
    return R"({"machine":)" + machine.dump() + R"(,"rows":[)" + "\n";
  }

  std::string row(const CaseResult& row) override {
    const auto& [item, result, error] = row;
    Json json = {{"suite", or_null(item.suite)},
                 {"algorithm", item.work.algorithm->name},
                 {"direction", direction_name(item.work)},
                 {"shape", shape_names[static_cast<size_t>(item.work.shape)]},
                 {"size", item.work.size},
                 {"item_size", item.work.item},
                 {"place", item.places.name},
                 {"door", front_end_names[static_cast<size_t>(item.front_end)]},
                 {"route", or_null(error.empty() ? result.route : item.route)},
                 {"transfer", or_null(item.transfer)},
                 {"staging_threads", or_null(item.staging_threads)},
                 {"callers", item.callers},
                 {"data", item.fixed_data ? "fixed" : "random"},
                 {"offset", item.offset},
                 {"call", item.is_asynchronous ? "async" : "blocking"},
                 {"fresh_calls", item.fresh_calls},
                 {"error", or_null(error)}};
    if (error.empty()) json.update(figures(row));
    return line_of(json);
  }

  std::string file_row(const FileResult& row) override {
    Json json = {{"suite", files_suite},
                 {"work", row.work},
                 {"size", row.size},
                 {"error", or_null(row.error)}};
    if (row.error.empty()) {
      json.update({{"seconds", row.seconds},
                   {"gb_per_s", static_cast<double>(row.size) / row.seconds / 1e9},
                   {"limit_work", row.limit_work},
                   {"limit_seconds", scaled(row.limit_seconds, 1)},
                   {"samples", row.samples},
                   {"gpu_share", row.gpu_share},
                   {"buffer_bytes", row.buffer_bytes},
                   {"peak_resident_bytes", row.peak_resident_bytes}});
    }
    return line_of(json);
  }

  std::string signature_row(const SignatureResult& row) override {
    Json json = {{"suite", signatures_suite},
                 {"algorithm", row.algorithm},
                 {"count", row.count},
                 {"key", or_null(row.key)},
                 {"error", or_null(row.error)}};
    if (row.error.empty()) {
      json.update({{"seconds", row.seconds},
                   {"per_second", static_cast<double>(row.count) / row.seconds},
                   {"openssl_one_core_per_second", scaled(row.one_core, 1)},
                   {"openssl_all_cores_per_second", scaled(row.all_cores, 1)},
                   {"kernel_seconds", scaled(row.kernel_seconds, 1)},
                   {"samples", row.samples},
                   {"gpu_share", row.gpu_share}});
    }
    return line_of(json);
  }

  std::string closing() override { return "]}\n"; }

 private:
  std::string line_of(const Json& row) {
    return (std::exchange(first_, false) ? " " : ",") +
           row.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
  }

  static Json or_null(const std::string& value) { return value.empty() ? Json() : Json(value); }

  static Json scaled(std::optional<double> value, double factor) {
    return value ? Json(*value * factor) : Json();
  }

  static Json figures(const CaseResult& row) {
    const Measurement& result = row.result;
    const Timing& timing = result.timing;
    return {{"gb_per_s", result.rate / 1e9},
            {"openssl_one_core_gb_per_s", scaled(result.one_core, 1e-9)},
            {"openssl_all_cores_gb_per_s", scaled(result.all_cores, 1e-9)},
            {"limit_gb_per_s", scaled(result.limit, 1e-9)},
            {"ns_per_call", seconds_per_call(row) * 1e9},
            {"openssl_ns_per_call", scaled(openssl_seconds_per_call(row), 1e9)},
            {"quartile_seconds", {timing.lower_quartile, timing.median, timing.upper_quartile}},
            {"samples", timing.samples},
            {"kernel_seconds", scaled(result.kernel_seconds, 1)},
            {"enqueue_seconds", scaled(result.enqueue_seconds, 1)},
            {"cpu_seconds_per_gb", scaled(result.cpu_seconds_per_byte, 1e9)},
            {"gpu_share", result.gpu_share},
            {"transfer_used", or_null(result.transfer)},
            {"checked_bytes", result.checked_bytes},
            {"checked_against", result.checked_by_openssl ? "openssl" : "cpu"}};
  }

  Machine machine_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<Report> make_table_report(const Machine& machine) {
  return std::make_unique<TableReport>(machine);
}

std::unique_ptr<Report> make_json_report(const Machine& machine) {
  return std::make_unique<JsonReport>(machine);
}

}  // namespace gpucrypt::cli
