#include "src/crypto/signature/launch.h"

#include "src/base/process.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/pipeline.h"

namespace gpucrypt {

std::optional<Reason> reason_to_stay_on_cpu(const SigningKey& key) {
  const Settings& current = settings();
  current.raise_error();
  if (current.policy == Policy::cpu || !current.signs(key.algorithm().family)) {
    return Reason::disabled;
  }
  if (!key.suits_gpu()) return Reason::unsuited_key;
  return std::nullopt;
}

std::vector<transfer::Gpu*> devices_for_signing(transfer::Resources& resources) {
  try {
    return resources.devices.usable();
  } catch (const Error&) {
    std::vector<transfer::Gpu*> failed = resources.devices.opened();
    if (failed.empty()) throw;
    return failed;
  }
}

void sign_on_gpu(transfer::Resources& resources, std::span<const SignRequest> requests,
                 Checker checker, transfer::Gpu* gpu) {
  if (gpu == nullptr) gpu = devices_for_signing(resources).front();
  const SigningKey& first = *requests.front().key;
  const auto work = first.make_work(requests, checker);
  transfer::Pipeline pipeline(
      resources, *work,
      {.order = {}, .cpu_may_take_over = settings().policy != Policy::gpu, .gpu = gpu});
  const size_t redone = pipeline.finish() / first.signature_size();
  count_gpu(first.algorithm(), requests.size() - redone);
  count_cpu(first.algorithm(), is_exiting() ? Reason::exiting : Reason::fault, redone);
}

}  // namespace gpucrypt
