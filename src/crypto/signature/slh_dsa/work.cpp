#include "src/crypto/signature/slh_dsa/work.h"

#include <algorithm>

#include "src/crypto/signature/slh_dsa/on_cpu.h"
#include "src/transfer/self_test.h"

namespace gpucrypt::slh_dsa {
namespace {

using namespace kernels::slh_dsa;

// A task of this size keeps an H100 busy for several times as long as launching it takes.
constexpr size_t most_slot_bytes = 8 * mib;

size_t result_size(const Parameters& parameters) {
  return parameters.shape.signs() ? parameters.signature_size() : parameters.node_size();
}

size_t slot_bytes_per_job(const Shape& shape) {
  const size_t words = Layout(shape).words + shape.output_words();
  return guarded_passes * (words * sizeof(uint32_t) + sizeof(Pass));
}

class Task final : public transfer::Task {
 public:
  Task(const Parameters& parameters, std::span<Job> jobs) : parameters_(parameters), jobs_(jobs) {
    payload = jobs.size() * result_size(parameters);
    slot_bytes = jobs.size() * slot_bytes_per_job(parameters.shape);
  }

  void enqueue(transfer::Slot& slot) override {
    const Shape& shape = parameters_.shape;
    const Layout layout(shape);
    const auto count = static_cast<uint32_t>(guarded_passes * jobs_.size());
    const transfer::Shared<Pass> passes = slot.stage_on_gpu<Pass>(count);
    for (size_t i = 0; i < jobs_.size(); ++i) {
      jobs_[i].prepare({passes.host + i * guarded_passes, guarded_passes});
    }
    for (unsigned turn = 0; turn < guarded_passes; ++turn) {
      const size_t words = jobs_.size() * layout.words;
      auto* scratch = turn == 0 ? slot.unchecked<uint32_t>(words) : slot.scratch<uint32_t>(words);
      outputs_[turn] = slot.result<uint32_t>(jobs_.size() * shape.output_words());
      for (size_t i = 0; i < jobs_.size(); ++i) {
        Pass& pass = passes.host[i * guarded_passes + turn];
        pass.scratch = scratch + i * layout.words;
        pass.output = outputs_[turn].device + i * shape.output_words();
      }
    }
    // Tiles differ in length, so each is a block, which the device starts when it has room.
    for (const Stage stage : stages) {
      const StageParams params = {shape, layout, stage, count, passes.device};
      slot.launch(*parameters_.kernel, params.tiles(), params);
    }
  }

  // The host compares, so that the very bytes which it releases have been checked.
  void collect() override {
    for (size_t i = 0; i < jobs_.size(); ++i) {
      const size_t at = i * parameters_.shape.output_words();
      if (!jobs_[i].release(outputs_[0].host + at, outputs_[1].host + at)) {
        throw device::Fault(device::Fault::Kind::broken,
                            "two computations of the same SLH-DSA result differ");
      }
    }
  }

  void run_on_cpu() override {
    for (Job& job : jobs_) slh_dsa::run_on_cpu(job, 1);
  }

 private:
  const Parameters& parameters_;
  std::span<Job> jobs_;
  std::array<transfer::Shared<uint32_t>, guarded_passes> outputs_;
};

class Work final : public transfer::Work {
 public:
  Work(const Parameters& parameters, std::vector<Job> jobs)
      : parameters_(parameters), jobs_(std::move(jobs)) {
    payload = jobs_.size() * result_size(parameters);
    memory_kinds.ordinary = true;
  }

  std::unique_ptr<transfer::Task> next(const transfer::Budget& budget) override {
    if (taken_ == jobs_.size()) return nullptr;
    const size_t fitting = std::min(budget.bytes / result_size(parameters_),
                                    most_slot_bytes / slot_bytes_per_job(parameters_.shape));
    const size_t count = std::clamp<size_t>(fitting, 1, jobs_.size() - taken_);
    taken_ += count;
    return std::make_unique<Task>(parameters_, std::span(jobs_).subspan(taken_ - count, count));
  }

  const kernels::Kernel& kernel() const override { return *parameters_.kernel; }

  // Tiny trees take every path of the kernel, in a few milliseconds of the CPU's time.
  std::vector<uint8_t> known_answer(const Runner& run) const override {
    Parameters tiny = parameters_;
    tiny.shape = {.node_words = parameters_.shape.node_words,
                  .first_layer = 0,
                  .layers = 2,
                  .tree_height = 3,
                  .fors_trees = 9,
                  .fors_height = 4};
    const std::vector<uint8_t> bytes = transfer::sample_bytes(4 * tiny.node_size());
    const PrivateKey key(tiny, bytes);
    std::vector<uint8_t> signature(tiny.signature_size());
    Work sample(tiny, {Job(tiny, key, bytes, {}, signature.data())});
    run(sample);
    return signature;
  }

 private:
  const Parameters& parameters_;
  std::vector<Job> jobs_;
  size_t taken_ = 0;
};

}  // namespace

std::unique_ptr<transfer::Work> make_work(const Parameters& parameters, std::vector<Job> jobs) {
  return std::make_unique<Work>(parameters, std::move(jobs));
}

}  // namespace gpucrypt::slh_dsa
