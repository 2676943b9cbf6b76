#include "src/crypto/signature/rsa/work.h"

#include <openssl/rand.h>

#include <cstring>
#include <unordered_map>

#include "src/base/fork_guard.h"
#include "src/base/thread_pool.h"
#include "src/crypto/cpu/implementation.h"
#include "src/crypto/signature/rsa/sample_key.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/self_test.h"

namespace gpucrypt::rsa {
namespace {

using kernels::rsa::KeyRecord;
using kernels::rsa::KeySize;
using kernels::rsa::Variant;

const Key& key_of(const SignRequest& request) { return static_cast<const Key&>(*request.key); }

// Other cards do a thirty-second as much in double precision, or less.
bool has_quick_doubles(const device::Properties& device) {
  return device.minor == 0 && device.major >= 8 && device.major <= 10;
}

const Variant& best_variant(const KeySize& size, const device::Properties& device, size_t count) {
  // Up to two blocks on an SM hardly slow each other.
  if (count <= size_t{2} * device.sms * size.for_latency.requests_per_block)
    return size.for_latency;
  const Variant& in_doubles = size.for_throughput_in_doubles;
  const bool fits = in_doubles.sign->shared_bytes <= device.shared_memory;
  return has_quick_doubles(device) && fits ? in_doubles : size.for_throughput;
}

// Chooses the variant for a device and a number of requests.
using VariantChoice = std::function<const Variant&(const device::Properties&, size_t)>;

class SignTask final : public transfer::Task {
 public:
  // Takes as many of the requests as fit in a buffer, and as many keys.
  SignTask(std::span<const SignRequest> requests, Checker checker, const VariantChoice& choose)
      : size_(requests.front().key->signature_size()), checker_(checker), choose_(choose) {
    const size_t room = effective_buffer_size();
    std::unordered_map<const Key*, uint32_t> known;
    for (const SignRequest& request : requests) {
      if (!key_indexes_.empty() && (payload >= room || keys_.size() * sizeof(KeyRecord) >= room))
        break;
      const auto [entry, is_new] = known.try_emplace(&key_of(request), keys_.size());
      if (is_new) keys_.push_back(entry->first);
      key_indexes_.push_back(entry->second);
      payload += size_;
    }
    requests_ = requests.first(key_indexes_.size());
    slot_bytes = 4 * payload + 5 * count() + keys_.size() * sizeof(KeyRecord);
  }

  size_t count() const { return requests_.size(); }

  void enqueue(transfer::Slot& slot) override {
    const Variant& variant = choose_(slot.gpu().properties(), count());
    kernels::rsa::Params params = stage(slot, variant);
    const auto signatures = slot.result<uint32_t>(payload / 4);
    signatures_ = reinterpret_cast<const uint8_t*>(signatures.host);
    params.unchecked = params.signatures = signatures.device;
    if (checker_ == Checker::device) {
      const auto verdicts = slot.result<uint8_t>(count());
      verdicts_ = verdicts.host;
      params.verdicts = verdicts.device;
      params.unchecked = slot.unchecked<uint32_t>(payload / 4);
    }
    const unsigned blocks = (count() - 1) / variant.requests_per_block + 1;
    slot.launch(*variant.sign, blocks, params);
    if (checker_ == Checker::device) slot.launch(*variant.check, blocks, params);
    slot.expect_long_wait();
  }

  void collect() override {
    const std::vector<uint8_t> is_right = verdicts();
    for (size_t i = 0; i < count(); ++i) {
      if (is_right[i] != 1 && !key_of(requests_[i]).explains_failure(requests_[i].input)) {
        throw device::Fault(device::Fault::Kind::broken,
                            "an RSA signature failed its check, and was withheld");
      }
    }
    for (size_t i = 0; i < count(); ++i) {
      if (is_right[i] == 1) {
        std::memcpy(requests_[i].signature, signatures_ + i * size_, size_);
      } else {
        // OpenSSL can sign with a key whose CRT values are wrong.
        const ForkGuard guard;
        requests_[i].key->sign_on_cpu(requests_[i]);
      }
    }
  }

  void run_on_cpu() override {
    const ForkGuard guard;
    parallel_for(count(), settings().all_threads,
                 [&](size_t i) { requests_[i].key->sign_on_cpu(requests_[i]); });
  }

 private:
  kernels::rsa::Params stage(transfer::Slot& slot, const Variant& variant) const {
    const auto keys = slot.stage_on_gpu<KeyRecord>(keys_.size());
    uint64_t any_exponent = 0;
    for (size_t i = 0; i < keys_.size(); ++i) {
      keys.host[i] = keys_[i]->record(variant.radix_bits);
      any_exponent |= keys.host[i].public_exponent - 1;
    }
    const auto indexes = slot.stage_on_gpu<uint32_t>(count());
    std::copy(key_indexes_.begin(), key_indexes_.end(), indexes.host);
    const auto inputs = slot.stage_on_gpu<uint32_t>(payload / 4);
    for (size_t i = 0; i < count(); ++i) {
      std::memcpy(inputs.host + i * size_ / 4, requests_[i].input.data(), size_);
    }
    const auto blinding = slot.stage_on_gpu<uint32_t>(payload / 4);
    const ForkGuard guard;
    check_openssl(RAND_priv_bytes_ex(private_library(), reinterpret_cast<uint8_t*>(blinding.host),
                                     payload, 0));
    return {.keys = keys.device,
            .key_of_request = indexes.device,
            .inputs = inputs.device,
            .blinding = blinding.device,
            .count = static_cast<uint32_t>(count()),
            .any_blinding_exponent = any_exponent};
  }

  std::vector<uint8_t> verdicts() const {
    if (checker_ == Checker::device) return {verdicts_, verdicts_ + count()};
    std::vector<uint8_t> found(count());
    // A check takes tens of microseconds, and so does waking a thread.
    const unsigned threads = std::min<size_t>(settings().all_threads, count() / 4 + 1);
    parallel_for(count(), threads, [&](size_t i) {
      found[i] = key_of(requests_[i]).verifies(requests_[i].input, signatures_ + i * size_) ? 1 : 0;
    });
    return found;
  }

  const size_t size_;
  const Checker checker_;
  const VariantChoice& choose_;
  std::span<const SignRequest> requests_;
  std::vector<const Key*> keys_;
  std::vector<uint32_t> key_indexes_;
  const uint8_t* signatures_ = nullptr;
  const uint8_t* verdicts_ = nullptr;
};

class SignWork final : public transfer::Work {
 public:
  SignWork(std::span<const SignRequest> requests, Checker checker, VariantChoice choose)
      : size_(key_of(requests.front()).kernels()),
        remaining_(requests),
        checker_(checker),
        choose_(std::move(choose)) {
    payload = requests.size() * size_.bits / 8;
    memory_kinds.ordinary = true;
  }

  // Small tasks would leave the card half empty, so the budget does not apply.
  std::unique_ptr<transfer::Task> next(const transfer::Budget& /*budget*/) override {
    if (remaining_.empty()) return nullptr;
    auto task = std::make_unique<SignTask>(remaining_, checker_, choose_);
    remaining_ = remaining_.subspan(task->count());
    return task;
  }

  const kernels::Kernel& kernel() const override { return *size_.for_latency.sign; }

  // One signature with the variant for a small launch, and one with that for a large one.
  std::vector<uint8_t> known_answer(const Runner& run) const override {
    const Key key = [this] {
      const ForkGuard guard;
      return Key(sample_key(size_.bits).get());
    }();
    std::vector<uint8_t> input = transfer::sample_bytes(key.signature_size());
    input.front() = 0;
    std::vector<uint8_t> answer;
    for (const size_t as_if : {size_t{1}, SIZE_MAX}) {
      answer.resize(answer.size() + input.size());
      const SignRequest request{&key, input, {}, &answer[answer.size() - input.size()]};
      SignWork work(
          {&request, 1}, Checker::device, [&](const auto& device, size_t) -> auto& {
            return choose_(device, as_if);
          });
      run(work);
    }
    return answer;
  }

 private:
  const KeySize& size_;
  std::span<const SignRequest> remaining_;
  const Checker checker_;
  const VariantChoice choose_;
};

}  // namespace

std::unique_ptr<transfer::Work> make_work(std::span<const SignRequest> requests, Checker checker,
                                          const Variant* variant) {
  const KeySize& size = key_of(requests.front()).kernels();
  return std::make_unique<SignWork>(
      requests, checker, [&size, variant ](const auto& device, size_t count) -> auto& {
        return variant != nullptr ? *variant : best_variant(size, device, count);
      });
}

std::unique_ptr<transfer::Work> Key::make_work(std::span<const SignRequest> requests,
                                               Checker checker) const {
  return rsa::make_work(requests, checker, nullptr);
}

}  // namespace gpucrypt::rsa
