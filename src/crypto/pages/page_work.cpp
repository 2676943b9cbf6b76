#include "src/crypto/pages/page_work.h"

#include "src/crypto/pages/page_stager.h"
#include "src/transfer/resident/index_flags.h"
#include "src/transfer/self_test.h"

namespace gpucrypt {
namespace {

// The most that a task's small arrays take when its pages are not staged.
constexpr size_t most_unstaged_bytes = 8 * mib;

}  // namespace

class PageWork::Task final : public transfer::Task {
 public:
  Task(PageWork& work, const PageSet& pages, size_t room) : work_(work), pages_(pages) {
    payload = pages.payload();
    slot_bytes = room;
  }

  void enqueue(transfer::Slot& slot) override {
    kernels::Pages pages = stager_.stage(slot);
    if (slot.use().async && pages_.index.exists()) {
      pages.bad_index =
          transfer::bad_index_flag(slot.gpu().shared_device(), work_.order_.stream, false);
    } else if (!slot.use().async && (pages_.index.exists() || pages_.job == PageJob::open)) {
      const auto found = slot.zeroed_result<Found>();
      pages.bad_index = &found.device->bad_index;
      pages.wrong_tags = &found.device->wrong_tags;
      found_ = found.host;
    }
    PageLaunch launch(slot, work_.memory_kinds.pinned || work_.memory_kinds.ordinary);
    work_.operation_.launch(launch, pages_.job, pages);
  }

  void collect() override {
    stager_.deliver();
    if (found_ != nullptr) add({found_->wrong_tags, found_->bad_index != 0});
  }

  void run_on_cpu() override { add(for_each_page(pages_, work_.operation_.on_cpu(pages_.job))); }

 private:
  struct Found {
    uint32_t wrong_tags;
    uint32_t bad_index;
  };

  void add(const PageErrors& errors) {
    work_.wrong_tags_ += errors.wrong_tags;
    if (errors.bad_index) work_.bad_index_ = true;
  }

  PageWork& work_;
  const PageSet pages_;
  PageStager stager_{pages_, work_.staging_offset_};
  const Found* found_ = nullptr;
};

PageWork::PageWork(const PageOperation& operation, const PageSet& pages, const Order& order)
    : operation_(operation), pages_(pages), order_(order) {
  payload = pages.payload();
  messages = pages.count;
  memory_kinds = pages.bulk();
}

std::unique_ptr<transfer::Task> PageWork::next(const transfer::Budget& budget) {
  if (done_ == pages_.count) return nullptr;
  const size_t each = PageStager::room_for_page(pages_, budget.staged);
  const size_t room = budget.staged ? 2 * budget.bytes + transfer::Slot::spare / 2
                                    : std::min(most_unstaged_bytes, settings().memory_limit / 8);
  const size_t fitting =
      std::min(budget.bytes / pages_.in.size, each == 0 ? SIZE_MAX : room / each);
  const size_t count = std::clamp<size_t>(fitting, 1, pages_.count - done_);
  done_ += count;
  return std::make_unique<Task>(*this, pages_.slice(done_ - count, count), count * each);
}

// Short pages go to narrow teams, and long ones are cut. One index is out of range, and an AEAD's
// pages are opened again with one tag changed. Pages staged at an offset reach an AEAD's kernel for
// misaligned data.
std::vector<uint8_t> PageWork::known_answer(const Runner& run) const {
  constexpr uint8_t unwritten = 0xa5;
  constexpr std::array<int32_t, 4> index = {2, 0, 3, 1};
  constexpr size_t count = index.size();
  constexpr std::pair<size_t, size_t> shapes[] = {{37, 0}, {5001, 0}, {5001, 7}};
  const auto sample = operation_.sample();
  const size_t digest_size = sample->algorithm().digest_size;
  std::vector<uint8_t> all;
  for (const auto& [size, offset] : shapes) {
    if (offset != 0 && pages_.job == PageJob::digest) continue;
    const std::vector<uint8_t> in = transfer::sample_bytes(count * size);
    std::vector<uint8_t> out(count * (size + digest_size), unwritten);
    std::vector<uint8_t> opened(in.size(), unwritten);
    std::vector<uint8_t> verdicts(count, unwritten);
    gpucrypt_pages given{};
    given.count = count;
    given.page_size = size;
    given.in = given.nonces = given.aad = in.data();
    given.aad_size = 21;
    given.out = out.data();
    given.tags = &out[count * size];
    given.verdicts = verdicts.data();
    given.index = index.data();
    given.index_size = sizeof index[0];
    given.index_rows = count - 1;
    const auto run_job = [&, offset = offset](PageJob job) {
      const PageSet pages = PageSet::check(given, job, digest_size);
      PageWork work(*sample, pages);
      work.staging_offset_ = offset;
      run(work);
      for (const auto* part : {&out, &opened, &verdicts}) {
        all.insert(all.end(), part->begin(), part->end());
      }
      all.push_back(work.errors().wrong_tags);
      all.push_back(work.errors().bad_index ? 1 : 0);
    };
    run_job(pages_.job == PageJob::digest ? PageJob::digest : PageJob::seal);
    if (pages_.job == PageJob::digest) continue;
    out.back() ^= 0x80;
    given.in = out.data();
    given.out = opened.data();
    run_job(PageJob::open);
  }
  return all;
}

}  // namespace gpucrypt
