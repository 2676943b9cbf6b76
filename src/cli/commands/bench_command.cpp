#include <openssl/crypto.h>

#include <algorithm>
#include <fstream>
#include <iostream>

#include "src/base/cores.h"
#include "src/cli/bench/report.h"
#include "src/cli/bench/suites.h"
#include "src/cli/commands/commands.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/statistics.h"
#include "src/cli/workload/evp_methods.h"

namespace gpucrypt::cli {
namespace {

constexpr double longest_seconds = 3600;

struct BenchOptions {
  std::vector<std::string> suites;
  Selection given;
  FileBenchOptions files;
  std::vector<std::string> counts;
  double seconds = 0.15;
  bool no_peers = false;
  bool json = false;
  std::string save;
};

void declare(Arguments& arguments, BenchOptions& options) {
  Selection& given = options.given;
  arguments.list("--suite", options.suites, ("Sets of cases: " + suite_names()).c_str());
  arguments.list("-a,--algorithms", given.algorithms, "Names, patterns such as 'aes-*', or all");
  arguments.list("--directions", given.directions, "encrypt, decrypt (default: the parallel one)");
  arguments.list("--shapes", given.shapes,
                 "call, stream, run, batch, rows, one-key, pages, indexed");
  arguments.list("-s,--sizes", given.sizes, "Bytes in all, such as 4K,1M,1G");
  arguments.list("--item-sizes", given.item_sizes, "Bytes in each piece, message or sector (4K)");
  arguments.list("-p,--places", given.places,
                 "ordinary, pinned, gpu, gpu-to-pinned, pinned-to-gpu");
  arguments.list("--doors", given.front_ends, "api, provider, engine");
  arguments.list("--routes", given.routes, "auto, gpu, cpu");
  arguments.list("--transfers", given.transfers, "auto, zero-copy, pinned, pageable");
  arguments.list("--staging-threads", given.staging_threads, "Values for the THREADS setting");
  arguments.list("--callers", given.callers, "Threads that call at once, or all");
  arguments.list("--data", given.data, "random, fixed");
  arguments.list("--offsets", given.offsets, "Bytes by which the buffers are misaligned");
  arguments.list("--calls", given.calls, "blocking, async");
  arguments.list("--fresh-calls", given.fresh_calls,
                 "Time the 100 calls after this many into untouched pages");
  arguments.option("--ram-folder", options.files.ram_folder,
                   "Where the files suite works (/dev/shm)");
  arguments.option("--disk-folder", options.files.disk_folder, "Where it also times cold reads");
  arguments.option("--small-files", options.files.small_files,
                   "How many it seals and opens (10000)");
  arguments.list("--counts", options.counts, "The sizes of the signatures suite's batches");
  arguments.option("--seconds", options.seconds, "The time for each case's samples (0.15)");
  arguments.flag("--no-peers", options.no_peers, "Time neither OpenSSL nor the do-nothing kernel");
  arguments.flag("--json", options.json, "Print JSON in place of the table");
  arguments.option("--save", options.save, "Also write the JSON to this file");
}

Machine this_machine() {
  const std::string device = gpucrypt_start() == GPUCRYPT_OK ? read_statistics().device : "";
  return {device, given_setting("DEVICE").starts_with("emulated"), core_count(),
          std::string("OpenSSL ") + OpenSSL_version(OPENSSL_VERSION_STRING)};
}

int run(const BenchOptions& options) {
  if (!(options.seconds > 0 && options.seconds <= longest_seconds)) {
    fail("--seconds is more than 0 and at most 3600");
  }
  ignore_openssl_configuration();
  const Machine machine = this_machine();
  const auto cases = choose_cases(options.suites, options.given, !machine.device.empty());
  const auto has_suite = [&](const char* suite) {
    return std::ranges::any_of(options.suites, [&](const std::string& name) {
      return same_but_for_case(trimmed(name), suite);
    });
  };
  if (cases.empty() && !has_suite(files_suite) && !has_suite(signatures_suite)) {
    fail("no case fits these choices");
  }

  std::ofstream saved;
  if (!options.save.empty()) saved.open(options.save);
  if (!saved) fail_with_errno(options.save);
  const auto shown = options.json ? make_json_report(machine) : make_table_report(machine);
  const auto json = make_json_report(machine);
  const auto write_part = [&](const auto& part) {
    std::cout << part(*shown) << std::flush;
    if (saved.is_open() && !(saved << part(*json) << std::flush)) fail_with_errno(options.save);
  };

  write_part([](Report& report) { return report.opening(); });
  Bench bench(options.seconds, !options.no_peers);
  size_t rows = 0;
  size_t failures = 0;
  const auto write_row = [&](auto form, const auto& row) {
    ++rows;
    failures += row.error.empty() ? 0 : 1;
    write_part([&](Report& report) { return (report.*form)(row); });
  };
  for (const Case& item : cases) {
    CaseResult row{item, {}, ""};
    try {
      row.result = bench.measure(item);
    } catch (const std::exception& error) {
      row.error = error.what();
    }
    write_row(&Report::row, row);
  }
  if (has_suite(files_suite)) {
    measure_files(options.files, options.given, !machine.device.empty(), machine.emulated,
                  [&](const FileResult& row) { write_row(&Report::file_row, row); });
  }
  if (has_suite(signatures_suite)) {
    measure_signatures({options.counts, options.seconds, !options.no_peers}, options.given,
                       !machine.device.empty(),
                       [&](const SignatureResult& row) { write_row(&Report::signature_row, row); });
  }
  write_part([](Report& report) { return report.closing(); });
  if (failures > 0) fail("{} of {} cases failed", failures, rows);
  return 0;
}

}  // namespace

Command bench_command() {
  return make_command("bench", "Measure speeds beside OpenSSL's", declare, run);
}

}  // namespace gpucrypt::cli
