// One thread of a soak: its buffers, and its job of the round.
#pragma once

#include <openssl/types.h>

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <random>

#include "src/base/owned.h"
#include "src/cli/io/memory_block.h"
#include "src/cli/workload/job.h"

namespace gpucrypt::cli {

class SoakRunner {
 public:
  SoakRunner(size_t size, bool has_device, uint64_t seed);

  // Draws a job, and repeats it for a round. Fails if a result is wrong.
  void repeat_new_job();

  // Compares the last result of a cipher, an AEAD or a hash with OpenSSL's.
  void check_job();

  const std::string& description() const { return description_; }
  uint64_t repeats() const { return repeats_; }
  uint64_t bytes() const { return repeats_ * job_bytes_; }

 private:
  void repeat_messages();
  void repeat_file();
  void repeat_signatures();
  void repeat(const std::function<void()>& job);

  size_t below(size_t limit) { return random_() % limit; }
  size_t size_between(size_t least, size_t most);
  const gpucrypt_algorithm& draw_algorithm();
  Workload draw_workload();
  Places draw_places() { return all_places[below(has_device_ ? all_places.size() : 2)]; }
  const uint8_t* input(gpucrypt_place place) { return in_[place].first(1).data() + in_offset_; }
  void run_once(std::vector<uint8_t>& result);

  size_t size_;
  bool has_device_;
  std::mt19937_64 random_;
  std::array<MemoryBlock, 3> in_;  // by place, all with the same bytes
  std::array<MemoryBlock, 3> out_;
  std::map<std::string, Owned<EVP_PKEY>> signing_keys_;
  size_t in_offset_ = 0;
  size_t out_offset_ = 0;
  std::optional<Job> job_;
  std::string description_;
  uint64_t repeats_ = 0;
  uint64_t job_bytes_ = 0;
  std::vector<uint8_t> first_;
  std::vector<uint8_t> latest_;
};

}  // namespace gpucrypt::cli
