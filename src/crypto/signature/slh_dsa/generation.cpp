// Where a key is made: the one function of key.h that is routed.
#include "src/base/process.h"
#include "src/crypto/signature/slh_dsa/key.h"
#include "src/crypto/signature/slh_dsa/on_cpu.h"
#include "src/crypto/signature/slh_dsa/work.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/routing/starting.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/pipeline.h"

namespace gpucrypt::slh_dsa {
namespace {

// No key takes the CPU as long as CUDA takes to start.
std::optional<Reason> reason_for_cpu(const Settings& current) {
  if (current.policy == Policy::cpu || !current.signs(SignatureFamily::slh_dsa)) {
    return Reason::disabled;
  }
  if (const auto ban = device_ban()) return ban;
  if (current.policy == Policy::gpu) return std::nullopt;
  const DeviceState state = device_state();
  if (state == DeviceState::idle || state == DeviceState::starting) return Reason::starting;
  if (try_start_devices() == nullptr) return why_unusable();
  return std::nullopt;
}

}  // namespace

SecretBytes generate_key(const SignatureAlgorithm& algorithm, std::span<const uint8_t> seed) {
  const Parameters top = parameters_of(algorithm).top_layer();
  if (seed.size() != 3 * top.node_size()) {
    fail(GPUCRYPT_ERROR_KEY, "a seed of {} has {} bytes, not {}", algorithm.name,
         3 * top.node_size(), seed.size());
  }
  const Settings& current = settings();
  current.raise_error();
  SecretBytes bytes(4 * top.node_size());
  const PrivateKey key(top, seed);
  Job job(top, key, {}, {}, std::copy(seed.begin(), seed.end(), bytes.data()));
  if (const auto reason = reason_for_cpu(current)) {
    run_on_cpu(job, current.all_threads);
    count_cpu(algorithm, *reason, 1);
    return bytes;
  }
  const auto resources = start_devices();
  const auto work = make_work(top, {job});
  transfer::Pipeline pipeline(*resources, *work,
                              {.order = {}, .cpu_may_take_over = current.policy != Policy::gpu});
  if (pipeline.finish() == 0) {
    count_gpu(algorithm, 1);
  } else {
    count_cpu(algorithm, is_exiting() ? Reason::exiting : Reason::fault, 1);
  }
  return bytes;
}

}  // namespace gpucrypt::slh_dsa
