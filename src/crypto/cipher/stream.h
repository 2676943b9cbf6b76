// One message of a cipher, in pieces, without padding. Between calls its whole state is a key and a
// Position on the host, so any call may take any route.
#pragma once

#include <optional>

#include "src/crypto/cipher/cpu_cipher.h"
#include "src/crypto/cipher/keystream_window.h"
#include "src/crypto/cipher/xts_work.h"
#include "src/runtime/routing/fast_path.h"

namespace gpucrypt {

class CipherStream {
 public:
  explicit CipherStream(const Algorithm& algorithm) : algorithm_(&algorithm) {}

  // The copy has the key and the position, and shares nothing that changes.
  CipherStream(const CipherStream& other);
  CipherStream& operator=(const CipherStream&) = delete;

  // As OpenSSL's init: a null key or IV keeps the last one. Without an IV, CBC, CFB and OFB go back
  // to the last one given, and counter modes go on from their counter.
  void init(Direction direction, const uint8_t* key, size_t key_size, const uint8_t* iv);

  // Goes on with the same key and IV as another row, which differs only in its XTS standard.
  void switch_to(const Algorithm& variant);

  // ECB and CBC take whole blocks, and XTS one data unit. In counter modes a null `in` gives the
  // keystream. After a failure that touched the output, every call fails until the next IV or key.
  void update(const Input& in, const Output& out, const Order& order = {}) {
    const bool plain = in.on_host() && out.on_host() && !order.follow && in.data != nullptr;
    if (!plain || !try_shortcut(in.data, out.data, out.size))
      update_by_route(in, out, order, false);
  }

  // The same for host memory, if the call is one that stays on the CPU unasked.
  bool try_shortcut(const uint8_t* in, uint8_t* out, size_t size) {
    if (!take_fast_path(size)) return try_shortcut_in_full(in, out, size);
    size_t written = 0;
    if (direct_(out, &written, size, in, size) <= 0) refuse_direct_call();
    return true;
  }

  // Whether an update of host memory needs nothing but direct(). If so it has been counted, and the
  // caller must make that call. One shortcut opens this path for the calls that follow.
  bool take_fast_path(size_t size) {
    if ((size & fast_size_mask_) != 0 || !fast_path_.take(size)) return false;
    ++calls_;
    position_lag_ += size;
    return true;
  }
  const DirectCall& direct() const { return direct_; }

  // While the fast path is open: where OpenSSL keeps the IV of reported_position(). Otherwise null.
  const uint8_t* running_iv() const { return fast_path_.is_open() ? cpu_->running_iv() : nullptr; }

  // The same for a message's only piece, which alone may be asynchronous.
  void run_once(const Input& in, const Output& out, const Order& order) {
    update_by_route(in, out, order, true);
  }

  // Whether an update of this size may reach a device, so that its buffers are worth locating.
  bool may_use_device(size_t size) const;

  // Throws what any update would: a bad setting, no key, or an earlier failure.
  void check_usable() const;

  const Algorithm& algorithm() const { return *algorithm_; }
  Direction direction() const { return direction_; }
  const CipherKey& key() const;
  bool has_key() const { return key_.has_value(); }
  const Iv& original_iv() const { return original_iv_; }

  const Position& position() const {
    if (position_lag_ != 0) catch_up();
    return position_;
  }

  // As position().used, for a mode that works on bytes, with inner blocks of this size.
  unsigned used_of_block(size_t block) const { return (position_.used + position_lag_) % block; }

  // The position in OpenSSL's terms, where CTR's IV is the counter after a block in use.
  Position reported_position() const;
  void set_reported_position(Position position);

 private:
  bool try_shortcut_in_full(const uint8_t* in, uint8_t* out, size_t size);
  void open_fast_path(const Settings& current, const Shortcut& shortcut);
  [[noreturn]] void refuse_direct_call() const;
  void update_by_route(const Input& in, const Output& out, const Order& order, bool is_last);
  void dispatch(Input in, Output out, const Order& order, bool is_last);
  void run_parallel(const Input& in, const Output& out, const Order& order, bool is_last);
  void run_on_host(const Input& in, const Output& out, const Order& order, Reason reason);
  size_t use_window(const Input& in, const Output& out);
  void review_run(size_t call_size, double cpu_rate);
  void crypt_here(const uint8_t* in, uint8_t* out, size_t size);
  void catch_up() const;
  void move_to(const Position& position);
  void start_run();
  void prepare_cpu();
  void restart();
  bool lacks_tweak() const { return !has_iv_ && algorithm_->mode.has_tweak(); }

  enum class CpuState { current, needs_position, needs_key };

  const Algorithm* algorithm_;
  Direction direction_ = Direction::encrypt;
  bool serial_ = false;
  bool has_iv_ = false;
  std::optional<CipherKey> key_;
  Iv original_iv_{};

  // Calls on the CPU only add their size to the lag, and position() catches up with them.
  mutable Secret<Position> position_;
  mutable uint64_t position_lag_ = 0;

  std::unique_ptr<CpuCipher> cpu_;
  CpuState cpu_state_ = CpuState::needs_key;
  std::string failure_;

  // How much may take the shortcut in update() before the stream needs another look.
  size_t quick_bytes_ = 0;
  KeystreamWindow::Handle window_;
  size_t calls_ = 0;

  // Open only while `cpu_` is at the stream's position.
  FastPath fast_path_;
  DirectCall direct_;
  size_t fast_size_mask_ = 0;  // the bits that must be clear in a size that takes it
};

inline Position CipherStream::reported_position() const {
  Position reported = position();
  if (algorithm_->mode.counts_block_in_use && reported.used != 0)
    add_blocks(algorithm_->mode, reported.iv, 1);
  return reported;
}

}  // namespace gpucrypt
