// The choice for asynchronous signatures, on a simulated server with a simulated clock.
#include "src/runtime/routing/load_policy.h"

#include <gtest/gtest.h>

#include <queue>
#include <utility>

namespace gpucrypt {
namespace {

double used_seconds = 0;

// One thread, and clients that each send a request, wait for its answer, and pause.
struct Server {
  // Returns the share of the requests that went to the GPU.
  double run(unsigned clients, double pause, double seconds) {
    std::priority_queue<double, std::vector<double>, std::greater<>> arrivals;
    for (unsigned i = 0; i < clients; ++i) arrivals.push(now + pause * i / clients);
    double on_gpu = 0;
    served = 0;
    for (const double end = now + seconds; now < end; ++served) {
      now = std::max(now, arrivals.top());
      arrivals.pop();
      const bool leaves = serve();
      on_gpu += leaves ? 1 : 0;
      arrivals.push(now + pause + (leaves ? launch : 0));
    }
    return on_gpu / served;
  }

  // Returns whether the request went to the GPU.
  bool serve() {
    const bool leaves = policy.decide({now, on_cpu, launch, true, [] { return used_seconds; }}) ==
                        LoadPolicy::Verdict::gpu;
    work_for(other_work + (leaves ? std::exchange(setting_up, 0) : on_cpu));
    return leaves;
  }

  void work_for(double seconds) {
    now += seconds;
    used_seconds += seconds;
  }

  double on_cpu;
  double launch;
  double other_work;
  double setting_up = 0;  // what the first request on the GPU adds
  LoadPolicy policy = {};
  double now = 1000;
  double served = 0;
};

class Load : public testing::TestWithParam<std::pair<double, double>> {
 protected:
  static Server server(double other_work) {
    return {GetParam().first, GetParam().second, other_work};
  }
};

TEST_P(Load, AnIdleServerKeepsTheCpusLatency) { EXPECT_EQ(server(1e-3).run(5, 0.1, 30), 0); }

TEST_P(Load, ABusyServerMovesToTheGpu) { EXPECT_GT(server(1e-3).run(100, 0, 10), 0.98); }

TEST_P(Load, ASlowFirstTryIsNotHeldAgainstTheGpu) {
  Server busy = server(1e-5);
  busy.setting_up = 0.05;
  EXPECT_GT(busy.run(1000, 0, 1), 0.95);
}

TEST_P(Load, WavesOfHandshakesStayOnTheGpu) {
  for (const unsigned wave : {20, 50, 160, 500}) {
    Server proxy = server(2e-4);
    double on_gpu = 0;
    double waves = 0;
    for (const double end = proxy.now + 10; proxy.now < end; ++waves) {
      for (unsigned i = 0; i < wave; ++i) on_gpu += proxy.serve() ? 1 : 0;
      proxy.work_for(wave * 3e-4);  // finishing them
    }
    EXPECT_GT(on_gpu / waves / wave, 0.97) << wave;
  }
}

TEST_P(Load, TooFewJobsLoseAlmostNothing) {
  for (const unsigned jobs : {1, 2, 3}) {
    Server tight = server(1e-5);
    tight.run(jobs, 0, 10);
    EXPECT_GT(tight.served, 0.97 * 10 / (tight.on_cpu + tight.other_work)) << jobs;
  }
}

TEST_P(Load, ItFollowsBursts) {
  Server bursty = server(1e-3);
  for (int burst = 0; burst < 3; ++burst) {
    EXPECT_GT(bursty.run(100, 0, 2), 0.9);
    EXPECT_LT(bursty.run(5, 0.1, 5), 0.1);
  }
}

INSTANTIATE_TEST_SUITE_P(Signatures, Load,
                         testing::Values(std::pair(0.4e-3, 2.2e-3), std::pair(2.1e-3, 8e-3)),
                         [](const auto& test) {
                           return test.index == 0 ? "rsa_2048" : "rsa_4096";
                         });

}  // namespace
}  // namespace gpucrypt
