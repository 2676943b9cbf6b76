#include "src/cli/workload/verify.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <map>
#include <numeric>
#include <random>

#include "src/base/thread_pool.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/stopwatch.h"
#include "src/cli/workload/evp_methods.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t part_size = 256 << 10;
constexpr size_t chacha_block = 64;  // also a multiple of every other cipher's

// Adds to a number whose bytes run from the least significant to the most.
template <class Iterator>
void add_to_counter(Iterator byte, Iterator end, uint64_t amount) {
  for (; byte != end; ++byte) {
    amount += *byte;
    *byte = static_cast<uint8_t>(amount);
    amount >>= 8;
  }
}

// How a mode's IV moves with the offset, worked out apart from the library that is being checked.
// A mode that is not listed is checked from its start.
enum class Seek { none, big_endian_counter, chacha_counter, last_ciphertext };

Seek seek_of(const gpucrypt_algorithm& algorithm) {
  static const std::map<std::string_view, Seek> by_mode = {
      {"ecb", Seek::last_ciphertext},  // of which its empty IV takes nothing
      {"cbc", Seek::last_ciphertext},
      {"cfb", Seek::last_ciphertext},
      {"ctr", Seek::big_endian_counter},
      {"stream", Seek::chacha_counter}};
  const auto found = by_mode.find(algorithm.mode);
  return found == by_mode.end() ? Seek::none : found->second;
}

// One thread's means of checking parts of a job.
class Verifier {
 public:
  Verifier(const Job& job, const uint8_t* input, ConstBytes tags)
      : job_(job),
        work_(job.work()),
        input_(input),
        tags_(tags),
        reference_(make_message_context(work_, reference_front_end(*work_.algorithm))) {}

  void check_message(size_t message) {
    const size_t start = job_.input_offset(message);
    output_shift_ = job_.output_offset(message) - start;
    reference_->begin(job_.key(message), job_.iv(message).data());
    check_span(start, start + work_.message_size());
    const size_t tag_size = work_.algorithm->digest_size;
    const ConstBytes given = tags_.subspan(message * tag_size, tag_size);
    std::vector<uint8_t> tag(given.begin(), given.end());
    if (!reference_->finish(tag.data()) || !std::equal(tag.begin(), tag.end(), given.begin())) {
      fail("WRONG RESULT: the {} of message {}", work_.is_hash() ? "digest" : "tag", message);
    }
  }

  void check_range(size_t start, size_t end) {
    reference_->begin(job_.key(0), iv_at(start).data());
    check_span(start, end);
  }

 private:
  Job::Iv iv_at(size_t offset) const {
    Job::Iv iv = job_.iv(0);
    const size_t size = work_.algorithm->iv_size;
    const Seek seek = seek_of(*work_.algorithm);
    if (seek == Seek::big_endian_counter) {
      add_to_counter(iv.rend() - size, iv.rend(), offset / size);
    } else if (seek == Seek::chacha_counter) {
      add_to_counter(iv.begin(), iv.begin() + sizeof(uint64_t), offset / chacha_block);
    } else if (offset > 0) {
      std::copy_n(input_ + (offset - size) % work_.buffer_size(), size, iv.begin());
    }
    return iv;
  }

  void check_span(size_t offset, size_t end) {
    const bool undivided = work_.is_hash() || work_.has_sectors();
    const size_t held = work_.buffer_size();  // a run leaves only its last item
    while (offset < end) {
      const size_t at = offset % held;
      const size_t size = std::min({end - offset, held - at, undivided ? SIZE_MAX : part_size});
      expected_.resize(work_.is_hash() ? 0 : size);
      reference_->update(input_ + at, expected_.data(), size);
      if (!work_.is_hash() && offset >= work_.size - held) compare(at + output_shift_);
      offset += size;
    }
  }

  void compare(size_t at) {
    actual_.resize(expected_.size());
    check(gpucrypt_copy(job_.out() + at, actual_.data(), actual_.size(), nullptr));
    if (actual_ == expected_) return;
    const auto wrong = std::mismatch(actual_.begin(), actual_.end(), expected_.begin()).first;
    fail("WRONG RESULT: from byte {} of the output", at + (wrong - actual_.begin()));
  }

  const Job& job_;
  const Workload& work_;
  const uint8_t* input_;
  ConstBytes tags_;
  std::unique_ptr<MessageContext> reference_;
  size_t output_shift_ = 0;  // an index moves a message
  std::vector<uint8_t> expected_;
  std::vector<uint8_t> actual_;
};

bool can_seek(const Workload& work) {
  return seek_of(*work.algorithm) != Seek::none && !work.is_batch() &&
         !is_serial(*work.algorithm, work.direction) &&
         (work.shape != Shape::run || work.item % chacha_block == 0);
}

std::vector<size_t> checking_order(size_t parts) {
  std::vector<size_t> order(parts);
  std::iota(order.begin(), order.end(), 0);
  if (parts > 2) {
    std::swap(order[1], order.back());
    std::shuffle(order.begin() + 2, order.end(), std::mt19937_64(parts));
  }
  return order;
}

}  // namespace

FrontEnd reference_front_end(const gpucrypt_algorithm& algorithm) {
  return evp_offers(algorithm, FrontEnd::openssl) ? FrontEnd::openssl : FrontEnd::api;
}

uint64_t verify(const Job& job, const uint8_t* input, unsigned threads, double seconds) {
  const Workload& work = job.work();
  std::vector<uint8_t> tags(job.tags().size());
  if (!tags.empty()) check(gpucrypt_copy(job.tags().data(), tags.data(), tags.size(), nullptr));

  const bool by_range = can_seek(work);
  const std::vector<size_t> order =
      checking_order(by_range ? (work.buffer_size() + part_size - 1) / part_size : work.messages());
  std::atomic<size_t> next = 0;
  std::atomic<uint64_t> checked = 0;
  const Stopwatch watch;
  parallel_for(std::min<size_t>(threads, order.size()), threads, [&](size_t /*worker*/) {
    Verifier verifier(job, input, tags);
    for (size_t i = next++; i < order.size() && (i < 2 || watch.seconds() < seconds); i = next++) {
      if (by_range) {
        const size_t start = work.size - work.buffer_size() + order[i] * part_size;
        const size_t end = std::min(start + part_size, work.size);
        verifier.check_range(start, end);
        checked += end - start;
      } else {
        verifier.check_message(order[i]);
        checked += work.message_size();
      }
    }
  });
  return checked;
}

}  // namespace gpucrypt::cli
