#include "src/age/payload/runs.h"

#include <gpucrypt_age.h>

#include <algorithm>

#include "src/age/payload/chunk.h"
#include "src/base/error.h"

namespace gpucrypt::age {
namespace {

constexpr const char* aead = "chacha20-poly1305";

void pass_on(gpucrypt_status status) {
  if (status != GPUCRYPT_OK) fail(status, "{}", gpucrypt_last_error());
}

// A run as items. `unit` is a whole chunk's size in the input.
class Batch {
 public:
  Batch(const Run& run, size_t unit) : run_(run) {
    const size_t count = std::max<size_t>(run.size / unit + (run.size % unit != 0), run.last);
    if (!run.last && run.size % unit != 0) {
      fail(GPUCRYPT_ERROR_LENGTH, "a run that does not end the file must be whole chunks");
    }
    if (count > GPUCRYPT_MAX_BATCH || run.first > UINT64_MAX - count) {
      fail(GPUCRYPT_ERROR_LENGTH, "the run has too many chunks, or too high a chunk number");
    }
    nonces_.reserve(count);
    for (size_t i = 0; i < count; ++i) {
      nonces_.push_back(nonce_of(run.first + i, run.last && i + 1 == count));
    }
    items_.reserve(count);
    if (run.order != nullptr) order_ = {run.order->stream, 0};
  }

  size_t chunk_count() const { return nonces_.size(); }

  // Chunks are added in order.
  void add(const Key& key, const uint8_t* in, uint8_t* out, size_t size, const uint8_t* tag) {
    const Nonce& nonce = nonces_[items_.size()];
    items_.push_back({key.data(), key.size(), nonce.data(), nonce.size(), nullptr, 0, in, out, size,
                      const_cast<uint8_t*>(tag), tag_size});
  }

  void seal() const { pass_on(gpucrypt_seal_batch(aead, items_.data(), items_.size(), order())); }

  // How many chunks verify before the first that does not.
  size_t open() const {
    std::vector<uint8_t> verdicts(items_.size());
    const gpucrypt_status status =
        gpucrypt_open_batch(aead, items_.data(), items_.size(), verdicts.data(), order());
    if (status != GPUCRYPT_ERROR_AUTHENTICATION) pass_on(status);
    return std::find(verdicts.begin(), verdicts.end(), 0) - verdicts.begin();
  }

  // Whether a chunk that failed is genuine, and only the file's end is not where it was.
  bool opens_with_other_flag(size_t index) {
    nonces_[index].back() ^= 1U;
    const gpucrypt_status status = gpucrypt_open(aead, &items_[index], nullptr, order());
    if (status != GPUCRYPT_ERROR_AUTHENTICATION) pass_on(status);
    return status == GPUCRYPT_OK;
  }

 private:
  const gpucrypt_order* order() const { return run_.order != nullptr ? &order_ : nullptr; }

  const Run& run_;
  gpucrypt_order order_{};
  std::vector<Nonce> nonces_;
  std::vector<gpucrypt_aead_item> items_;
};

void check_buffers(const Run& run, size_t out_size) {
  if ((run.in == nullptr && run.size != 0) || (run.out == nullptr && out_size != 0)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "a buffer is NULL");
  }
  const auto in = reinterpret_cast<uintptr_t>(run.in);
  const auto out = reinterpret_cast<uintptr_t>(run.out);
  if (run.size != 0 && out_size != 0 && (out - in < run.size || in - out < out_size)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the input and the output overlap");
  }
}

}  // namespace

void seal_run(const Key& key, const Run& run) {
  if (run.last && run.size == 0 && run.first != 0) {
    fail(GPUCRYPT_ERROR_LENGTH, "the last chunk may be empty only if the whole file is");
  }
  Batch batch(run, chunk_size);
  check_buffers(run, run.size + batch.chunk_count() * tag_size);
  for (size_t i = 0; i < batch.chunk_count(); ++i) {
    const size_t size = std::min(chunk_size, run.size - i * chunk_size);
    uint8_t* out = run.out + i * sealed_chunk_size;
    batch.add(key, run.in + i * chunk_size, out, size, out + size);
  }
  batch.seal();
}

void open_run(const Key& key, const Run& run, size_t& verified) {
  verified = 0;
  Batch batch(run, sealed_chunk_size);
  if (batch.chunk_count() == 0) return;
  // A last piece too short to be a chunk is a fault, but those before it may hold an earlier one.
  const size_t last = batch.chunk_count() - 1;
  const size_t tail = run.size - last * sealed_chunk_size;
  const bool tail_is_chunk = tail > tag_size || (tail == tag_size && run.first + last == 0);
  const size_t count = last + (tail_is_chunk ? 1 : 0);
  const size_t plain_size = last * chunk_size + (tail_is_chunk ? tail - tag_size : 0);
  check_buffers(run, plain_size);
  for (size_t i = 0; i < count; ++i) {
    const size_t size = std::min(chunk_size, plain_size - i * chunk_size);
    const uint8_t* in = run.in + i * sealed_chunk_size;
    batch.add(key, in, run.out + i * chunk_size, size, in + size);
  }

  const size_t good = batch.open();
  verified = std::min(good * chunk_size, plain_size);
  if (good == batch.chunk_count()) return;
  const uint64_t number = run.first + good;
  if (good == count) fail_for_missing_chunk(number);
  const bool misplaced = plain_size - verified >= chunk_size && batch.opens_with_other_flag(good);
  if (misplaced) verified += chunk_size;
  fail_for_chunk(number, run.last && good == last, misplaced);
}

}  // namespace gpucrypt::age
