// The `signatures` suite: gpucrypt_sign_batch() beside OpenSSL on one core and on all.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "src/cli/bench/cases.h"

namespace gpucrypt::cli {

inline constexpr const char* signatures_suite = "signatures";

struct SignatureResult {
  std::string algorithm;
  size_t count;
  std::string key = {};  // what is special about it

  // Medians. The rates are signatures a second.
  double seconds = 0;
  std::optional<double> kernel_seconds = {};
  std::optional<double> one_core = {};
  std::optional<double> all_cores = {};
  size_t samples = 0;
  double gpu_share = 0;
  std::string error = {};  // if this is not empty, there are no figures
};

struct SignatureBenchOptions {
  std::vector<std::string> counts;
  double seconds = 0;
  bool with_peers = true;
};

// Takes the algorithms and the routes from `given`.
void measure_signatures(const SignatureBenchOptions& options, const Selection& given,
                        bool has_device, const std::function<void(const SignatureResult&)>& report);

}  // namespace gpucrypt::cli
