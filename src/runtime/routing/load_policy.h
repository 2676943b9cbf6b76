// Decides when one thread's asynchronous signatures go to the GPU.
//
// A launch takes longer than a core does, so the GPU pays only if the thread has other requests to
// get on with meanwhile. That cannot be seen until a request pauses. So a thread that is busy tries
// the GPU, and stays there for as long as it signs no fewer than before.
#pragma once

namespace gpucrypt {

class LoadPolicy {
 public:
  enum class Verdict { light_load, gpu_is_slower, gpu };

  struct Request {
    double now;
    double cpu_seconds;
    double launch_seconds;

    // If not, the verdict is only what the thread would like, and the request stays on the CPU.
    bool gpu_is_ready;

    // The CPU time that this thread has used. It is asked for only now and then.
    double (*thread_seconds)();
  };

  Verdict decide(const Request& request);

 private:
  void end_period_on_cpu(const Request& request, double demand, double used);
  void end_period_on_gpu(const Request& request, double demand, double used);

  // Load is measured over periods. A period's *demand* is the share of it that its signatures would
  // take on a core, and may pass 1 on the GPU.
  double start_ = 0;
  double length_ = 0;
  double used_at_start_ = 0;
  double work_ = 0;

  // The time between requests that neither a launch nor their pace on the CPU explains.
  double lull_ = 0;
  double last_request_ = 0;

  bool is_busy_ = false;
  bool is_on_gpu_ = false;
  double cpu_demand_ = 0;

  // Of the period that ended the last stay on the GPU.
  double gpu_demand_ = 0;
  double gpu_seconds_ = 0;
  double next_try_ = 0;

  // The first try also pays for buffers, threads and a larger table of descriptors, so its failure
  // does not put off the next.
  bool has_tried_ = false;
};

}  // namespace gpucrypt
