// What the router learns from slow calls, on a simulated clock.
#include "src/runtime/routing/cost_model.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "src/base/bytes.h"
#include "src/runtime/routing/starting.h"

namespace gpucrypt::test {
namespace {

using PerRoute = std::array<double, 3>;  // this thread, several threads, the GPU

// Chooses as Route does, among routes that really take `slowdown` times what is modelled.
class Simulation {
 public:
  Simulation(const char* name, size_t size, const PerRoute& slowdown)
      : call_{*find_algorithm(name), size, {.ordinary = true}},
        modelled_{cost::on_one_core(call_), cost::on_threads(call_, 8), cost::on_gpu(call_, 8)},
        slowdown_(slowdown) {}

  // Returns the calls' share of the best route's speed. Page faults add so much to each byte.
  double run(int calls, double fault_seconds = 0) {
    double clock = 0;
    for (int call = 0; call < calls; ++call) {
      const size_t route = choose();
      // A change of route meets cold caches and sleeping threads.
      const double seconds = actual(route) * (route == last_route_ ? 1 : 1.5) +
                             fault_seconds * static_cast<double>(call_.size);
      corrections_[route].observe(seconds / modelled_[route],
                                  cost::of_page_faults(call_) / modelled_[route]);
      clock += seconds;
      last_route_ = route;
    }
    return calls * std::min({actual(0), actual(1), actual(2)}) / clock;
  }

  size_t last_route() const { return last_route_; }
  void set_slowdown(const PerRoute& slowdown) { slowdown_ = slowdown; }

 private:
  double actual(size_t route) const { return modelled_[route] * slowdown_[route]; }
  double expected(size_t route) const { return modelled_[route] * corrections_[route].factor(); }

  size_t choose() {
    size_t best = modelled_[1] < modelled_[0] && route_margin * expected(1) < expected(0) ? 1 : 0;
    if (route_margin * expected(2) < expected(best)) best = 2;
    for (size_t route = 0; route < corrections_.size(); ++route) {
      if (route != best) corrections_[route].count_towards_retry();
    }
    return best;
  }

  Call call_;
  PerRoute modelled_;
  PerRoute slowdown_;
  std::array<cost::Correction, 3> corrections_;
  size_t last_route_ = 0;
};

// For each byte: about what Linux takes, and what two kinds of virtual machine do.
constexpr double fault_costs[] = {0.3e-9, 0.8e-9, 3e-9};
constexpr PerRoute usual_host = {1, 1.6, 1.2};

TEST(CostModel, KeepsTheBestRouteThroughAFewCallsIntoFreshPages) {
  for (const size_t size : {512 * kib, mib, 16 * mib}) {
    for (const double fault_cost : fault_costs) {
      for (const int fresh_calls : {2, 3, 8}) {
        for (const int earlier_calls : {0, 2000}) {
          Simulation simulation("aes-128-gcm", size, {1, size <= mib ? 1.6 : 1, 1.2});
          if (earlier_calls != 0) simulation.run(earlier_calls);
          simulation.run(fresh_calls, fault_cost);
          EXPECT_GT(simulation.run(100), 0.98)
              << size << " bytes, " << fresh_calls << " fresh calls after " << earlier_calls;
        }
      }
    }
  }
}

TEST(CostModel, KeepsItWhenFreshPagesComeAgainAndAgain) {
  for (const PerRoute& host : {usual_host, PerRoute{2, 3, 1.7}}) {
    Simulation simulation("aes-128-gcm", mib, host);
    simulation.run(300);
    for (int round = 0; round < 50; ++round) {
      simulation.run(3, fault_costs[1]);
      ASSERT_GT(simulation.run(100), 0.9) << "round " << round;
    }
  }
}

TEST(CostModel, ComesBackSoonAfterManyCallsIntoFreshPages) {
  for (const double fault_cost : fault_costs) {
    for (int fresh_calls = 9; fresh_calls <= 32; ++fresh_calls) {
      Simulation simulation("aes-128-gcm", mib, usual_host);
      simulation.run(fresh_calls, fault_cost);
      EXPECT_GT(simulation.run(100), 0.9) << fresh_calls << " fresh calls";
    }
  }
}

TEST(CostModel, SpendsLittleOnARouteThatReallyIsSlow) {
  // Page faults could explain the first two, and not the others.
  for (const double slowdown : {20, 50, 500, 5000}) {
    Simulation simulation("camellia-128-ecb", mib, {1, 1, 1});
    simulation.run(100);
    ASSERT_EQ(simulation.last_route(), 2);
    simulation.set_slowdown({1, 1, slowdown});
    if (slowdown <= 50) {
      EXPECT_GT(simulation.run(500), 0.85) << slowdown;
    }
    EXPECT_GT(simulation.run(50000), 0.95) << slowdown;
  }
}

TEST(CostModel, ExcusesNothingThatPageFaultsCannotExplain) {
  Simulation simulation("camellia-128-ecb", 8 * kib, {1, 1, 500});
  simulation.run(3);
  EXPECT_EQ(simulation.last_route(), 0);
}

}  // namespace
}  // namespace gpucrypt::test
