#include "src/crypto/signature/batch.h"

#include <map>
#include <utility>

#include "src/base/thread_pool.h"
#include "src/crypto/signature/estimates.h"
#include "src/crypto/signature/launch.h"
#include "src/runtime/devices/startup.h"
#include "src/runtime/report/signature_statistics.h"
#include "src/runtime/routing/starting.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

// The items that take one route.
using Group = std::vector<const SignItem*>;

SignRequest request_for(const SignItem& item, const EncodedMessage& encoded) {
  return {item.key, encoded.input, encoded.randomness, item.signature};
}

// Whether a message can be encoded depends only on its size and its key.
void check_messages(std::span<const SignItem> items, const SignOptions& options) {
  std::map<const SigningKey*, size_t> last_sizes;
  const SignItem* previous = nullptr;
  for (const SignItem& item : items) {
    const size_t size = item.message.size();
    if (previous != nullptr && previous->key == item.key && previous->message.size() == size)
      continue;
    previous = &item;
    const auto [last, is_new] = last_sizes.try_emplace(item.key, size);
    if (!is_new && std::exchange(last->second, size) == size) continue;
    try {
      item.key->encode(item.message, options);
    } catch (const Error& error) {
      fail(error.status(), "item {}: {}", &item - items.data(), error.what());
    }
  }
}

void sign_group_on_cpu(const Group& group, const SignOptions& options, Reason reason) {
  const SigningKey& first = *group.front()->key;
  const unsigned threads = settings().all_threads;
  const auto side_by_side = static_cast<double>(std::min<size_t>(group.size(), threads));
  const bool shares_each = first.speedup_on_threads(threads) > route_margin * side_by_side;
  parallel_for(group.size(), shares_each ? 1 : threads, [&](size_t index) {
    const SignItem& item = *group[index];
    const EncodedMessage encoded = item.key->encode(item.message, options);
    const SignRequest request = request_for(item, encoded);
    shares_each ? item.key->sign_on_threads(request, threads) : item.key->sign_on_cpu(request);
  });
  count_cpu(first.algorithm(), reason, group.size());
}

// Each thread takes a run of items from encoding to delivery, so that the host's work on some runs
// overlaps the device's on others.
void sign_group_on_gpu(const Group& group, const SignOptions& options,
                       transfer::Resources& resources) {
  const size_t run_size =
      std::max<size_t>(1, resources.buffer_size / group.front()->key->signature_size());
  const std::vector<transfer::Gpu*> gpus = devices_for_signing(resources);
  parallel_for((group.size() + run_size - 1) / run_size, settings().threads, [&](size_t run) {
    const size_t first = run * run_size;
    std::vector<EncodedMessage> encoded(std::min(run_size, group.size() - first));
    std::vector<SignRequest> requests(encoded.size());
    for (size_t i = 0; i < encoded.size(); ++i) {
      const SignItem& item = *group[first + i];
      encoded[i] = item.key->encode(item.message, options);
      requests[i] = request_for(item, encoded[i]);
    }
    sign_on_gpu(resources, requests, Checker::device, gpus[run % gpus.size()]);
  });
}

// Why the CPU should do this many, if it should.
std::optional<Reason> reason_for_cpu(const SigningKey& key, size_t count) {
  if (const auto reason = reason_to_stay_on_cpu(key)) return reason;
  if (const auto ban = device_ban()) return ban;
  if (settings().policy == Policy::gpu) return std::nullopt;
  const Estimates& known = estimates(key.algorithm());
  const unsigned threads = settings().all_threads;
  const auto operations = static_cast<double>(count);
  const double on_cpu =
      operations * known.on_one_core.seconds() /
      std::max(std::min<double>(operations, threads), key.speedup_on_threads(threads));
  const double on_gpu = known.launch.seconds() + operations / key.algorithm().gpu_per_second;
  if (route_margin * on_gpu >= on_cpu) return Reason::slower;
  if (!is_worth_waiting_for_devices(on_cpu - on_gpu)) {
    count_lost_time(on_cpu, on_gpu);
    return Reason::starting;
  }
  if (try_start_devices() == nullptr) return why_unusable();
  return std::nullopt;
}

}  // namespace

void sign_batch(std::span<const SignItem> items, const SignOptions& options) {
  check_messages(items, options);
  PerSignatureAlgorithm<std::array<Group, 2>> groups;
  for (const SignItem& item : items) {
    groups[index_of(item.key->algorithm())][item.key->suits_gpu() ? 1 : 0].push_back(&item);
  }
  for (const auto& of_algorithm : groups) {
    for (const Group& group : of_algorithm) {
      if (group.empty()) continue;
      if (const auto reason = reason_for_cpu(*group.front()->key, group.size())) {
        sign_group_on_cpu(group, options, *reason);
      } else {
        sign_group_on_gpu(group, options, *current_resources());
      }
    }
  }
}

}  // namespace gpucrypt
