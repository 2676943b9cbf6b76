#pragma once

#include <vector>

#include "src/cli/io/memory_block.h"
#include "src/cli/workload/message_context.h"
#include "src/cli/workload/page_call.h"

namespace gpucrypt::cli {

// Seeded bytes that are quick to make, and no good as secrets.
void fill_randomly(Bytes bytes, uint64_t seed);

// Work on given buffers, with keys and IVs from a seed, laid out so that run() does nothing else.
// It is aligned so that the jobs of two threads share no cache line.
class alignas(64) Job {
 public:
  using Iv = std::array<uint8_t, 16>;

  // Both buffers hold work.buffer_size() bytes; a hash does not use `out`.
  Job(const Workload& work, FrontEnd front_end, const uint8_t* in, uint8_t* out, uint64_t seed);

  void run();

  // run() then enqueues its one call of the C API, and waits for the stream.
  void make_asynchronous();

  const Workload& work() const { return work_; }
  uint8_t* out() const { return out_; }
  const uint8_t* key(size_t message) const;
  Iv iv(size_t message) const;

  // Where a message's input and output begin.
  size_t input_offset(size_t message) const;
  size_t output_offset(size_t message) const;

  // Null unless the work is a call on pages.
  const PageCall* page_call() const { return page_call_.get(); }

  // The messages' digests or tags, back to back.
  Bytes tags() const { return tags_; }

 private:
  void lay_out_batch();
  void lay_out_pages();
  void make_tags();
  void call_cipher();
  void call_aead();
  void call_hash();
  void run_in_pieces();

  Workload work_;
  FrontEnd front_end_;
  const gpucrypt_order* order_ = nullptr;
  const uint8_t* in_;
  uint8_t* out_;
  std::vector<uint8_t> material_;
  MemoryBlock results_;
  Bytes tags_;
  uint8_t* verdicts_ = nullptr;
  std::unique_ptr<MessageContext> context_;  // null if the work is one call of the C API
  std::unique_ptr<PageCall> page_call_;
  std::vector<gpucrypt_cbc_item> cbc_items_;
  std::vector<gpucrypt_aead_item> aead_items_;
  std::vector<gpucrypt_message> messages_;
  std::vector<uint64_t> offsets_;
};

}  // namespace gpucrypt::cli
