#include "src/cli/workload/soak_runner.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "src/base/descriptor.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/age_file.h"
#include "src/cli/workload/evp_methods.h"
#include "src/cli/workload/sign_job.h"
#include "src/cli/workload/signing_keys.h"
#include "src/cli/workload/verify.h"

namespace gpucrypt::cli {
namespace {

constexpr double round_seconds = 0.2;
constexpr size_t most_repeats = 1000;
constexpr size_t most_items = 4096;
constexpr size_t most_offset = 64;

// One job in this many is a file, and one is a batch of signatures.
constexpr size_t rarity = 12;

}  // namespace

SoakRunner::SoakRunner(size_t size, bool has_device, uint64_t seed)
    : size_(size), has_device_(has_device), random_(seed), first_(size), latest_(size) {
  const size_t capacity = size + 2 * most_offset;  // a size may be rounded up to a block
  for (const auto place : {GPUCRYPT_ORDINARY, GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
    if (place == GPUCRYPT_GPU && !has_device) continue;
    in_[place] = MemoryBlock(capacity, place);
    out_[place] = MemoryBlock(capacity, place);
    if (place == GPUCRYPT_ORDINARY) fill_randomly(in_[place].first(capacity), seed);
    // Writing to every buffer now keeps first touches out of the memory figures.
    const uint8_t* source = in_[GPUCRYPT_ORDINARY].first(capacity).data();
    for (MemoryBlock* buffer : {&in_[place], &out_[place]}) {
      check(gpucrypt_copy(source, buffer->first(capacity).data(), capacity, nullptr));
    }
  }
}

void SoakRunner::repeat_new_job() {
  job_.reset();
  description_ = "choosing a job";
  in_offset_ = below(2) * below(most_offset);
  out_offset_ = below(2) * below(most_offset);
  const size_t kind = below(rarity);
  if (kind == 0) return repeat_file();
  kind == 1 ? repeat_signatures() : repeat_messages();
}

void SoakRunner::check_job() {
  if (job_) verify(*job_, input(GPUCRYPT_ORDINARY), 1, INFINITY);
}

void SoakRunner::repeat(const std::function<void()>& job) {
  const Stopwatch watch;
  for (repeats_ = 0; repeats_ < 2 || (repeats_ < most_repeats && watch.seconds() < round_seconds);
       ++repeats_) {
    job();
  }
}

void SoakRunner::repeat_messages() {
  const Workload work = draw_workload();
  const Places places = draw_places();
  auto front_end = static_cast<FrontEnd>(below(front_end_names.size()));
  if (!places.on_host() || (front_end != FrontEnd::api && !evp_offers(*work.algorithm, front_end)))
    front_end = FrontEnd::api;
  description_ =
      text("{}, direction {}, {} of {} bytes in items of {}, {} at +{} and +{}, {}",
           work.algorithm->name, static_cast<int>(work.direction),
           shape_names[static_cast<size_t>(work.shape)], work.size, work.item, places.name,
           in_offset_, out_offset_, front_end_names[static_cast<size_t>(front_end)]);
  uint8_t* out = out_[places.out].first(out_offset_ + work.size).data() + out_offset_;
  job_.emplace(work, front_end, input(places.in), out, random_());
  job_bytes_ = work.size;
  repeat([&] {
    run_once(repeats_ == 0 ? first_ : latest_);
    if (repeats_ > 0 && latest_ != first_) fail("WRONG RESULT: two runs of one job differ");
  });
}

void SoakRunner::repeat_file() {
  const size_t size = size_between(1, size_);
  const size_t step = size_between(size / most_items + 1, size);
  const Places places = draw_places();
  job_bytes_ = size;
  description_ = text("an age file of {} bytes in ranges of {}, {} at +{} and +{}", size, step,
                      places.name, in_offset_, out_offset_);
  Descriptor descriptor;
  if (!descriptor.adopt(memfd_create("soak", MFD_CLOEXEC))) fail_with_errno("the scratch file");
  const AgeFile file(descriptor.get());
  const Bytes out = out_[places.out].first(out_offset_ + size).subspan(out_offset_);
  repeat([&] {
    if (ftruncate(descriptor.get(), 0) != 0 || lseek(descriptor.get(), 0, SEEK_SET) != 0) {
      fail_with_errno("the scratch file");
    }
    latest_.assign(size, 0);
    check(gpucrypt_copy(latest_.data(), out.data(), size, nullptr));
    file.seal({input(places.in), size});
    file.open(out, step);
    check(gpucrypt_copy(out.data(), latest_.data(), size, nullptr));
    if (!std::equal(latest_.begin(), latest_.end(), input(GPUCRYPT_ORDINARY))) {
      fail("WRONG RESULT: what was read differs from what was written");
    }
  });
}

void SoakRunner::repeat_signatures() {
  // The sets that are made for small signatures take a core too long to repeat.
  std::vector<std::string> names = signature_algorithms();
  std::erase_if(names, [](const std::string& each) { return each.ends_with('s'); });
  const std::string& name = names[below(names.size())];
  const size_t count = size_between(1, size_ / (rsa_bits(name) != 0 ? 4096 : 1 << 20) + 1);
  job_bytes_ = 0;
  description_ = text("{}, a batch of {}", name, count);
  if (!signing_keys_.contains(name)) signing_keys_.emplace(name, generate_key(name));
  SignJob job(signing_keys_.at(name).get(), count, random_());
  repeat([&] {
    job.run();
    job.verify(count);
  });
}

// As many in each power of two.
size_t SoakRunner::size_between(size_t least, size_t most) {
  const double share = std::uniform_real_distribution<>()(random_);
  const double ratio = static_cast<double>(most) / static_cast<double>(least);
  return static_cast<size_t>(static_cast<double>(least) * std::pow(ratio, share));
}

// Half the time the kind is drawn first, or the many ciphers would crowd out the rest.
const gpucrypt_algorithm& SoakRunner::draw_algorithm() {
  auto algorithms = all_algorithms();
  const auto kind = static_cast<gpucrypt_kind>(1 + below(3));
  const auto other_kind = [&](const gpucrypt_algorithm* each) { return each->kind != kind; };
  if (below(2) == 0 && !std::all_of(algorithms.begin(), algorithms.end(), other_kind)) {
    std::erase_if(algorithms, other_kind);
  }
  return *algorithms[below(algorithms.size())];
}

Workload SoakRunner::draw_workload() {
  constexpr std::array shapes = {Shape::call,    Shape::stream, Shape::batch,  Shape::rows,
                                 Shape::one_key, Shape::pages,  Shape::indexed};
  for (;;) {
    const size_t size = size_between(below(4) == 0 ? 1 : size_ / 1024 + 1, size_);
    const Workload work = make_workload(draw_algorithm(), static_cast<gpucrypt_direction>(below(2)),
                                        shapes[below(shapes.size())], size,
                                        size_between(size / most_items + 1, size));
    if (work.is_possible()) return work;
  }
}

// Spoils what the job writes, runs it, and reads that back.
void SoakRunner::run_once(std::vector<uint8_t>& result) {
  const Workload& work = job_->work();
  std::vector<Bytes> outputs;
  if (!work.is_hash()) outputs.emplace_back(job_->out(), work.size);
  if (work.direction == GPUCRYPT_ENCRYPT && !job_->tags().empty()) outputs.push_back(job_->tags());
  for (const Bytes output : outputs) {
    result.assign(output.size(), 0);
    check(gpucrypt_copy(result.data(), output.data(), output.size(), nullptr));
  }
  job_->run();
  result.clear();
  for (const Bytes output : outputs) {
    result.resize(result.size() + output.size());
    check(gpucrypt_copy(output.data(), &*(result.end() - output.size()), output.size(), nullptr));
  }
}

}  // namespace gpucrypt::cli
