#include "src/age/payload/runs.h"

#include <gpucrypt_age.h>

#include <algorithm>

#include "src/base/error.h"

namespace gpucrypt::age {
namespace {

constexpr const char* aead = "chacha20-poly1305";
constexpr size_t chunk_size = GPUCRYPT_AGE_CHUNK_SIZE;
constexpr size_t tag_size = GPUCRYPT_AGE_TAG_SIZE;
constexpr size_t sealed_size = GPUCRYPT_AGE_SEALED_CHUNK_SIZE;

using Nonce = std::array<uint8_t, 12>;

Nonce nonce_of(uint64_t number, bool last) {
  Nonce nonce{};
  for (size_t byte = 0; byte < sizeof(number); ++byte) nonce[10 - byte] = number >> (8 * byte);
  nonce.back() = last ? 1 : 0;
  return nonce;
}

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

template <class... Arguments>
[[noreturn]] void damaged(Format<Arguments...> format, const Arguments&... arguments) {
  fail(GPUCRYPT_ERROR_AUTHENTICATION, "the file was {}", text(format, arguments...));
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
    uint8_t* out = run.out + i * sealed_size;
    batch.add(key, run.in + i * chunk_size, out, size, out + size);
  }
  batch.seal();
}

void open_run(const Key& key, const Run& run, size_t& verified) {
  verified = 0;
  Batch batch(run, sealed_size);
  if (batch.chunk_count() == 0) return;
  // A last piece too short to be a chunk is a fault, but those before it may hold an earlier one.
  const size_t last = batch.chunk_count() - 1;
  const size_t tail = run.size - last * sealed_size;
  const bool tail_is_chunk = tail > tag_size || (tail == tag_size && run.first + last == 0);
  const size_t count = last + (tail_is_chunk ? 1 : 0);
  const size_t plain_size = last * chunk_size + (tail_is_chunk ? tail - tag_size : 0);
  check_buffers(run, plain_size);
  for (size_t i = 0; i < count; ++i) {
    const size_t size = std::min(chunk_size, plain_size - i * chunk_size);
    const uint8_t* in = run.in + i * sealed_size;
    batch.add(key, in, run.out + i * chunk_size, size, in + size);
  }

  const size_t good = batch.open();
  verified = std::min(good * chunk_size, plain_size);
  if (good == batch.chunk_count()) return;
  const uint64_t number = run.first + good;
  if (good == count) damaged("cut short: chunk {} is missing or incomplete", number);
  const bool at_end = run.last && good == last;
  if (plain_size - verified >= chunk_size && batch.opens_with_other_flag(good)) {
    verified += chunk_size;
    damaged("{}{}{}",
            at_end ? "cut short: it ends after chunk " : "extended: there is data after chunk ",
            number, at_end ? ", which is not its last" : ", which is its last");
  }
  damaged("{}{}{}", at_end ? "cut short, extended or altered: its last chunk, " : "altered: chunk ",
          number, at_end ? ", does not verify" : " does not verify");
}

}  // namespace gpucrypt::age
