#include "src/crypto/hash/serial_stream.h"

#include "src/crypto/hash/batch_work.h"
#include "src/crypto/hash/openssl_state.h"
#include "src/runtime/report/monitor.h"
#include "src/runtime/report/statistics.h"

namespace gpucrypt {
namespace {

// Enough that each half of an HMAC of something short is one launch.
constexpr size_t gathered_blocks = 8;

}  // namespace

void SerialStream::update(Input in, const Order& order) {
  const size_t block_size = algorithm_.block_size;
  const size_t limit = gathered_blocks * block_size;
  if (pending_.size() + in.size <= limit) return pending_.append(in, order, limit);

  if (pending_.size() != 0) {
    const size_t missing = round_up(pending_.size(), block_size) - pending_.size();
    pending_.append(in.slice(0, missing), order, limit);
    in = in.from(missing);
    absorb(pending_.bytes(), {}, false);
    pending_.clear();
  }
  while (in.size >= block_size) {
    const size_t size = round_down(std::min(in.size, effective_buffer_size()), block_size);
    absorb(in.slice(0, size), order, false);
    in = in.from(size);
  }
  pending_.append(in, order, limit);
}

void SerialStream::finish(uint8_t* digest, size_t size) {
  // The kernel gives only a digest of the usual size.
  if (size > algorithm_.digest_size) return squeeze(digest, size);
  absorb(pending_.bytes(), {}, true);
  std::copy_n(reinterpret_cast<const uint8_t*>(state_.words), size, digest);
}

void SerialStream::squeeze(uint8_t* out, size_t size) {
  constexpr uint8_t zeros[sizeof(kernels::HashState)] = {};
  const auto absorb_on_host = algorithm_.hash->function.absorb_on_host;
  const size_t block_size = algorithm_.block_size;
  while (size != 0) {
    const size_t used = squeezed_ % block_size;
    if (squeezed_ == 0) {
      sponge_ = state_;
      absorb_on_host(sponge_, absorbed_, pending_.bytes().data, pending_.size(), true);
      if (pending_.size() != 0) count_cpu(algorithm_, Reason::serial, pending_.size());
    } else if (used == 0) {
      // Absorbing zeros is the bare permutation.
      absorb_on_host(sponge_, 0, zeros, block_size, false);
    }
    const size_t length = std::min(size, block_size - used);
    std::memcpy(out, reinterpret_cast<const uint8_t*>(sponge_.words) + used, length);
    out += length;
    size -= length;
    squeezed_ += length;
  }
}

OpenSslHash SerialStream::to_openssl() const {
  OpenSslHash hash = openssl_hash_at(algorithm_, state_, absorbed_);
  if (pending_.size() != 0) hash.update(pending_.bytes().data, pending_.size());
  Secret<std::array<uint8_t, kib>> skipped;
  for (uint64_t at = 0; at < squeezed_; at += skipped.size())
    hash.squeeze(skipped.data(), std::min<uint64_t>(squeezed_ - at, skipped.size()));
  return hash;
}

void SerialStream::absorb(const Input& in, const Order& order, bool last) {
  const HashSpec spec = HashSpec::continuing(algorithm_, state_, absorbed_, last);
  const MessageList row(in);
  MessageListWork work(spec, row, {reinterpret_cast<uint8_t*>(state_.words), spec.output_size()});
  work.route(order).run(work);
  absorbed_ += in.size;
}

}  // namespace gpucrypt
