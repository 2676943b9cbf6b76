// Decides where each call runs: on this thread, on several, or on the GPU.
#pragma once

#include "src/runtime/queue/submission.h"
#include "src/runtime/report/statistics.h"
#include "src/runtime/routing/call.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/work.h"

namespace gpucrypt {

namespace transfer {
struct Resources;
}

// Hot paths look at settings().shortcuts first, and only count what they then do.
class Route {
 public:
  // Throws a bad setting's error, or that a device is needed and missing.
  explicit Route(const Call& call);

  bool on_gpu() const { return choice_ == gpu; }

  // Whether the caller may use run_here(), and save itself building a Work.
  bool stays_here() const { return choice_ == here; }

  // Whether the GPU would have taken the call had it been started.
  bool is_waiting_for_devices() const { return reason_ == Reason::starting; }

  // Only on the GPU.
  transfer::Resources& resources() const { return *resources_; }

  // Each follows the caller's stream as the order asks, runs the call, counts it and learns from
  // its time. The first two do any route. The route and the work must outlive a submission.
  Submission submit(transfer::Work& work);
  void run(transfer::Work& work) { submit(work).wait(); }

  template <class Body>
  void run_here(Body&& body) {
    prepare_cpu();
    body();
    finish_cpu();
  }

 private:
  enum Choice { here, threads, gpu, choices };

  void choose_by_cost();
  void use_gpu_if_there_is_one();
  void prepare_cpu();
  void finish_cpu();
  void learn() const;

  Call call_;
  Choice choice_ = here;
  Reason reason_ = Reason::small;
  std::shared_ptr<transfer::Resources> resources_;
  std::array<double, choices> modelled_{};  // seconds; 0 where the choice was not by cost
  double start_ = 0;
};

// For a context that has made a run of small counter-mode calls, `bytes` of them since it last
// asked: the device set to make keystream ahead on, or null. `cpu_rate` is measured, in GB/s; 0
// means that the calls were large enough to go through Route.
std::shared_ptr<transfer::Resources> resources_for_keystream(const Algorithm& algorithm,
                                                             size_t call_size, size_t bytes,
                                                             double cpu_rate);

}  // namespace gpucrypt
