#include "src/crypto/cipher/stream.h"

#include <openssl/proverr.h>

#include "src/crypto/cipher/cipher_work.h"
#include "src/crypto/cipher/xts_work.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"
#include "src/runtime/memory/order.h"

namespace gpucrypt {
namespace {

// A run is this many calls, of at most this size, since the last init. The random generator, which
// starts again for each call, never has one.
constexpr size_t calls_in_a_run = 16;
constexpr size_t largest_in_a_run = 256 * kib;

// About 16 launches' worth of CPU time, so that a window that is hardly used costs little.
size_t bytes_between_reviews(const Algorithm& algorithm) {
  return 16 * std::clamp(settings().shortcuts[algorithm.index].below, kib, 256 * kib);
}

}  // namespace

CipherStream::CipherStream(const CipherStream& other)
    : algorithm_(other.algorithm_),
      direction_(other.direction_),
      has_iv_(other.has_iv_),
      key_(other.key_),
      original_iv_(other.original_iv_),
      position_(other.position()),
      failure_(other.failure_) {
  restart();
}

const CipherKey& CipherStream::key() const {
  if (!key_) refuse(PROV_R_NO_KEY_SET, GPUCRYPT_ERROR_STATE, "no key has been set");
  return *key_;
}

void CipherStream::init(Direction direction, const uint8_t* key, size_t key_size,
                        const uint8_t* iv) {
  window_.reset();
  const CipherMode& mode = algorithm_->mode;
  if (iv != nullptr && algorithm_->iv_size != 0) {
    has_iv_ = true;
    // Sizes that are constant copy without a call.
    algorithm_->iv_size == 8 ? std::memcpy(original_iv_.data(), iv, 8)
                             : std::memcpy(original_iv_.data(), iv, sizeof(Iv));
  }
  if (iv != nullptr && key == nullptr && direction == direction_ && fast_path_.is_open()) {
    // After one small message the next is likely to be small too, so the fast path stays open.
    position_.iv = original_iv_;
    position_.used = 0;
    position_lag_ = 0;
    cpu_->seek(position_);
    return start_run();
  }
  if (iv != nullptr || !mode.has_counter()) {
    move_to({original_iv_});
  } else if (mode.counts_block_in_use || key != nullptr) {
    // OpenSSL drops the rest of a block, which its CTR has already counted.
    move_to({reported_position().iv});
  } else {
    move_to(position());
  }
  quick_bytes_ = 0;
  if (key != nullptr || (key_ && direction != direction_)) {
    cpu_state_ = CpuState::needs_key;
    const CipherKey checked(*algorithm_, direction,
                            key != nullptr ? Bytes(key, key_size) : key_->bytes());
    key_.emplace(checked);
  }
  direction_ = direction;
  if (key != nullptr || iv != nullptr) failure_.clear();
  restart();
}

void CipherStream::switch_to(const Algorithm& variant) {
  if (&variant == algorithm_) return;
  if (key_) key_.emplace(CipherKey(variant, direction_, key_->bytes()));
  algorithm_ = &variant;
  cpu_.reset();
  cpu_state_ = CpuState::needs_key;
  restart();
}

void CipherStream::restart() {
  window_.reset();
  fast_path_.close();
  serial_ = kernel_of(*algorithm_, direction_) == nullptr;
  start_run();
}

void CipherStream::start_run() {
  calls_ = 0;
  const bool usable = key_ && !lacks_tweak() && failure_.empty();
  quick_bytes_ = !usable                          ? 0
                 : algorithm_->mode.has_counter() ? bytes_between_reviews(*algorithm_)
                                                  : SIZE_MAX;
}

void CipherStream::catch_up() const {
  const CipherMode& mode = algorithm_->mode;
  if (mode.has_counter()) {
    advance(mode, position_, position_lag_);
  } else if (mode.has_feedback()) {
    cpu_->read_iv(position_.iv);
    position_.used = used_of_block(algorithm_->iv_size);
  }
  position_lag_ = 0;
}

// For a change that `cpu_` had no part in.
void CipherStream::move_to(const Position& position) {
  position_ = position;
  position_lag_ = 0;
  cpu_state_ = std::max(cpu_state_, CpuState::needs_position);
  fast_path_.close();
}

void CipherStream::set_reported_position(Position position) {
  position.used = algorithm_->block_size == 1 ? position.used % inner_block_size(*algorithm_) : 0;
  if (algorithm_->mode.counts_block_in_use && position.used != 0) {
    for (auto byte = position.iv.rbegin(); byte != position.iv.rend() && (*byte)-- == 0;) ++byte;
  }
  move_to(position);
  restart();
}

void CipherStream::prepare_cpu() {
  if (cpu_ == nullptr) {
    cpu_ = CpuCipher::make(*key_, position());
  } else if (cpu_state_ == CpuState::needs_key) {
    cpu_->rekey(*key_, position());
  } else {
    cpu_->seek(position());
  }
  cpu_state_ = CpuState::current;
}

void CipherStream::crypt_here(const uint8_t* in, uint8_t* out, size_t size) {
  if (algorithm_->mode.has_tweak()) check_xts_unit(size);
  if (size == 0) return;
  if (cpu_state_ != CpuState::current) prepare_cpu();
  cpu_->crypt(in, out, size);
  position_lag_ += size;
}

bool CipherStream::try_shortcut_in_full(const uint8_t* in, uint8_t* out, size_t size) {
  quick_bytes_ -= std::min(quick_bytes_, fast_path_.close());
  const Settings& current = settings();
  const Shortcut& shortcut =
      serial_ ? current.serial_shortcut : current.shortcuts[algorithm_->index];
  if (size >= shortcut.below || size >= quick_bytes_ || (size & (algorithm_->block_size - 1)) != 0)
    return false;
  quick_bytes_ -= size;
  ++calls_;
  crypt_here(in, out, size);
  count_cpu(*algorithm_, shortcut.reason, size);
  // An empty call has not prepared the CPU's cipher.
  if (size != 0) open_fast_path(current, shortcut);
  return true;
}

void CipherStream::open_fast_path(const Settings& current, const Shortcut& shortcut) {
  direct_ = cpu_->direct();
  if (direct_.function == nullptr) return;
  // In XTS, whole blocks up to the longest unit need no other check.
  const bool is_xts = algorithm_->mode.has_tweak();
  fast_size_mask_ = (is_xts ? shortest_xts_unit : algorithm_->block_size) - 1;
  fast_path_.open(current, *algorithm_, shortcut.reason,
                  std::min({shortcut.below, quick_bytes_, is_xts ? longest_xts_unit : SIZE_MAX}));
}

void CipherStream::refuse_direct_call() const {
  refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_INTERNAL, "OpenSSL's {} failed",
         algorithm_->name);
}

bool CipherStream::may_use_device(size_t size) const {
  return !serial_ && size >= settings().shortcuts[algorithm_->index].below &&
         (window_ == nullptr || size > largest_in_a_run);
}

void CipherStream::check_usable() const {
  settings().raise_error();
  key();
  if (!failure_.empty()) fail(GPUCRYPT_ERROR_STATE, "an earlier call failed: {}", failure_);
}

void CipherStream::update_by_route(const Input& in, const Output& out, const Order& order,
                                   bool is_last) {
  check_usable();
  if (lacks_tweak()) {
    refuse(PROV_R_CIPHER_OPERATION_FAILED, GPUCRYPT_ERROR_IV, "{} has not been given an IV",
           algorithm_->name);
  }
  if (algorithm_->mode.has_tweak()) check_xts_unit(out.size);
  check_whole_blocks(*algorithm_, out.size);
  if (out.size == 0) return;
  try {
    dispatch(in, out, order, is_last);
  } catch (const std::exception& error) {
    failure_ = error.what();
    restart();
    throw;
  }
}

void CipherStream::dispatch(Input in, Output out, const Order& order, bool is_last) {
  const size_t call_size = out.size;
  const bool overlapping = overlap_partly(in, out);
  const bool in_run = algorithm_->mode.has_counter() && call_size <= largest_in_a_run &&
                      in.data != nullptr && in.on_host() && out.on_host() && !order.follow &&
                      !overlapping && !is_last;
  if (window_ != nullptr && in_run) {
    const size_t done = use_window(in, out);
    if (done == call_size) return;
    in = in.from(done);
    out = out.from(done);
  }
  if (window_ != nullptr || !in_run) restart();
  if (serial_) return run_on_host(in, out, order, Reason::serial);
  if (overlapping) return run_on_host(in, out, order, Reason::overlap);

  const bool is_small = call_size < settings().shortcuts[algorithm_->index].below;
  const bool review = in_run && ++calls_ >= calls_in_a_run && call_size >= quick_bytes_;
  const double start = review && is_small ? seconds_now() : 0;
  run_parallel(in, out, order, is_last);
  if (in_run) quick_bytes_ -= std::min(quick_bytes_, call_size);
  if (review) {
    review_run(call_size, is_small ? 1e-9 * call_size / std::max(seconds_now() - start, 1e-9) : 0);
  }
}

size_t CipherStream::use_window(const Input& in, const Output& out) {
  const size_t done = window_->apply(in.data, out.data, out.size);
  // A counter catches up without the CPU's cipher.
  position_lag_ += done;
  cpu_state_ = std::max(cpu_state_, CpuState::needs_position);
  count_gpu(*algorithm_, done);
  return done;
}

void CipherStream::review_run(size_t call_size, double cpu_rate) {
  quick_bytes_ = bytes_between_reviews(*algorithm_);
  const size_t bytes = std::max(quick_bytes_, call_size);
  if (auto resources = resources_for_keystream(*algorithm_, call_size, bytes, cpu_rate)) {
    window_.reset(new KeystreamWindow(std::move(resources), *key_, position()));
    fast_path_.close();
    quick_bytes_ = 0;
  }
}

void CipherStream::run_parallel(const Input& in, const Output& out, const Order& order,
                                bool is_last) {
  const CipherMode& mode = algorithm_->mode;
  const size_t block = inner_block_size(*algorithm_);
  const size_t size = out.size;
  // A kernel with feedback takes whole blocks, which in CFB leaves a head and a tail.
  const bool has_ends = mode.has_feedback() && !mode.takes_whole_blocks;
  const size_t head = has_ends ? std::min(size, (block - position().used) % block) : 0;
  const size_t bulk = has_ends ? round_down(size - head, block) : size;
  const Order bulk_order = bulk == size && is_last ? order : blocking(order);
  run_on_host(in.slice(0, head), out.slice(0, head), order, Reason::partial_block);

  const Input from = in.slice(head, bulk);
  const Output to = out.slice(head, bulk);
  if (bulk != 0) {
    Route route({.algorithm = *algorithm_,
                 .size = bulk,
                 .memory_kinds = MemoryKinds().add(from).add(to),
                 .order = bulk_order,
                 .divisible = !mode.has_tweak()});
    if (route.stays_here() && from.data != nullptr) {
      route.run_here([&] { crypt_here(from.data, to.data, bulk); });
    } else if (mode.has_tweak()) {
      run_xts(route, *key_, position_.iv, bulk, from, to);
    } else {
      Position after = position();
      if (mode.has_counter()) {
        advance(mode, after, bulk);
      } else if (mode.has_feedback() && (!is_last || bulk != size)) {
        copy_bytes(from.from(bulk - block), {after.iv.data(), block}, bulk_order);
      }
      CipherWork work(*key_, position(), from, to);
      route.run(work);
      move_to(after);
    }
  }
  run_on_host(in.from(head + bulk), out.from(head + bulk), order, Reason::partial_block);
}

// GPU memory is brought to the host and back, a piece at a time.
void CipherStream::run_on_host(const Input& in, const Output& out, const Order& order,
                               Reason reason) {
  if (out.size == 0) return;
  wait_for_turn(order, MemoryKinds().add(in).add(out));
  if (in.on_host() && out.on_host()) {
    crypt_here(in.data, out.data, out.size);
  } else {
    fetch_in_pieces(in, order, [&](size_t offset, const Output& piece) {
      crypt_here(piece.data, piece.data, piece.size);
      copy_bytes(piece, out.slice(offset, piece.size), blocking(order));
      return true;
    });
  }
  count_cpu(*algorithm_, reason, out.size);
}

}  // namespace gpucrypt
