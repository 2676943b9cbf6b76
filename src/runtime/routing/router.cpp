#include "src/runtime/routing/router.h"

#include "src/runtime/devices/startup.h"
#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/routing/cost_model.h"
#include "src/runtime/routing/starting.h"
#include "src/transfer/pipeline.h"

namespace gpucrypt {

Route::Route(const Call& call) : call_(call) {
  const Settings& current = settings();
  current.raise_error();
  if (call_.threads == 0) call_.threads = current.threads;
  const Shortcut& shortcut = current.shortcuts[call.algorithm.index];
  const bool disabled = shortcut.reason == Reason::disabled;
  if (call.memory_kinds.on_gpu()) {
    resources_ = current_resources();
    choice_ = gpu;
  } else if (disabled || (call.size < shortcut.below && !call.order.async)) {
    reason_ = shortcut.reason;
  } else if (const auto ban = device_ban(); ban && current.policy == Policy::gpu) {
    reason_ = *ban;
  } else if (current.policy == Policy::gpu) {
    resources_ = call.order.follow ? current_resources() : start_devices();
    choice_ = gpu;
  } else if (call.order.async || current.thresholds[call.algorithm.index]) {
    use_gpu_if_there_is_one();
  } else {
    choose_by_cost();
  }
}

void Route::use_gpu_if_there_is_one() {
  resources_ = try_start_devices();
  if (resources_ != nullptr) {
    choice_ = gpu;
  } else {
    reason_ = why_unusable();
  }
}

void Route::choose_by_cost() {
  modelled_ = {cost::on_one_core(call_), cost::on_threads(call_, call_.threads),
               cost::on_gpu(call_, call_.threads)};
  const auto expected = [this](Choice choice) {
    return modelled_[choice] * cost::Correction::of(call_, choice).factor();
  };
  const bool threads_help = call_.suits_cpu_threads && modelled_[threads] < modelled_[here];
  if (threads_help && route_margin * expected(threads) < expected(here)) choice_ = threads;
  const double on_cpu = expected(choice_);
  const Choice best = route_margin * expected(gpu) < on_cpu ? gpu : choice_;
  for (const Choice each : {here, threads, gpu}) {
    if (each != best) cost::Correction::of(call_, each).count_towards_retry();
  }
  if (best != gpu) {
    reason_ = choice_ == threads ? Reason::threads : Reason::slower;
    return;
  }
  if (is_worth_waiting_for_devices(on_cpu - expected(gpu))) return use_gpu_if_there_is_one();
  reason_ = Reason::starting;
  count_lost_time(std::min(on_cpu, modelled_[choice_]), modelled_[gpu]);
}

void Route::prepare_cpu() {
  wait_for_turn(call_.order, call_.memory_kinds);
  if (modelled_[choice_] != 0) start_ = seconds_now();
}

void Route::finish_cpu() {
  learn();
  count_cpu(call_.algorithm, reason_, call_.size);
}

void Route::learn() const {
  if (start_ == 0 || call_.waits_for_io) return;
  const double modelled = modelled_[choice_];
  cost::Correction::of(call_, choice_)
      .observe((seconds_now() - start_) / modelled, cost::of_page_faults(call_) / modelled);
}

Submission Route::submit(transfer::Work& work) {
  const Settings& current = settings();
  if (choice_ != gpu) {
    prepare_cpu();
    return Submission([this, &work] {
      transfer::run_on_cpu(work, choice_ == threads ? call_.threads : 1);
      finish_cpu();
    });
  }
  // A call that follows a stream would also time whatever was ahead of it.
  if (modelled_[gpu] != 0 && !call_.order.follow) start_ = seconds_now();
  const uint64_t allocations = transfer::arena_totals().allocations;
  auto pipeline = std::make_shared<transfer::Pipeline>(
      *resources_, work,
      transfer::RunOptions{call_.order, call_.threads, current.policy != Policy::gpu});
  return Submission([this, allocations, pipeline = std::move(pipeline)] {
    const size_t redone = pipeline->finish();
    // Pinning takes far longer than a call, and the next call will not have to.
    if (redone == 0 && transfer::arena_totals().allocations == allocations) learn();
    const size_t on_cpu = std::min(redone, call_.size);
    count_gpu(call_.algorithm, call_.size - on_cpu);
    count_cpu(call_.algorithm, is_exiting() ? Reason::exiting : Reason::fault, on_cpu);
  });
}

std::shared_ptr<transfer::Resources> resources_for_keystream(const Algorithm& algorithm,
                                                             size_t call_size, size_t bytes,
                                                             double cpu_rate) {
  const Settings& current = settings();
  const auto threshold = current.thresholds[algorithm.index];
  if (current.shortcuts[algorithm.index].reason == Reason::disabled || device_ban() ||
      call_size < threshold.value_or(0)) {
    return nullptr;
  }
  if (threshold || current.policy == Policy::gpu) return try_start_devices();
  // One timed call can only be too slow, never too fast.
  const double rate = std::max(cpu_rate, algorithm.rates.cpu);
  const auto size = static_cast<double>(call_size);
  if (route_margin * (cost::keystream_call_nanoseconds + size / cost::keystream_rate) > size / rate)
    return nullptr;
  if (device_state() == DeviceState::ready) return try_start_devices();
  if (cpu_rate != 0) {
    const double gigabytes = static_cast<double>(bytes) / 1e9;
    count_lost_time(gigabytes / rate, gigabytes / cost::keystream_rate);
  }
  return nullptr;
}

}  // namespace gpucrypt
