// One message of a cipher, in pieces, without padding. Between calls its whole state is a key and a
// Position on the host, so any call may take any route.
#pragma once

#include <optional>

#include "src/crypto/cipher/cpu_cipher.h"
#include "src/crypto/cipher/keystream_window.h"
#include "src/crypto/cipher/xts_work.h"
#include "src/runtime/report/statistics.h"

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

  // The same for host memory, if the call is one that stays on the CPU unasked. Inline, because
  // such calls may take only nanoseconds.
  [[gnu::always_inline]] bool try_shortcut(const uint8_t* in, uint8_t* out, size_t size) {
    const Settings& current = settings();
    const Shortcut& shortcut =
        serial_ ? current.serial_shortcut : current.shortcuts[algorithm_->index];
    if (size >= shortcut.below || size >= quick_bytes_ ||
        (size & (algorithm_->block_size - 1)) != 0)
      return false;
    quick_bytes_ -= size;
    ++calls_;
    crypt_here(in, out, size);
    count_cpu(*algorithm_, shortcut.reason, size);
    return true;
  }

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
  const Position& position() const;

  // The position in OpenSSL's terms, where CTR's IV is the counter after a block in use.
  Position reported_position() const;
  void set_reported_position(Position position);

 private:
  void update_by_route(const Input& in, const Output& out, const Order& order, bool is_last);
  void dispatch(Input in, Output out, const Order& order, bool is_last);
  void run_parallel(const Input& in, const Output& out, const Order& order, bool is_last);
  void run_on_host(const Input& in, const Output& out, const Order& order, Reason reason);
  size_t use_window(const Input& in, const Output& out);
  void review_run(size_t call_size, double cpu_rate);
  void crypt_here(const uint8_t* in, uint8_t* out, size_t size);
  void crypt_with_feedback(const uint8_t* in, uint8_t* out, size_t size);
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
  mutable Secret<Position> position_;
  mutable bool iv_is_with_cpu_ = false;
  std::unique_ptr<CpuCipher> cpu_;
  CpuState cpu_state_ = CpuState::needs_key;
  std::string failure_;

  // How much may take the shortcut in update() before the stream needs another look.
  size_t quick_bytes_ = 0;
  size_t calls_ = 0;
  KeystreamWindow::Handle window_;
};

// Follows the position itself, since asking OpenSSL costs more than a small call does.
[[gnu::always_inline]] inline void CipherStream::crypt_here(const uint8_t* in, uint8_t* out,
                                                            size_t size) {
  const CipherMode& mode = algorithm_->mode;
  if (mode.has_tweak()) check_xts_unit(size);
  if (size == 0) return;
  if (cpu_state_ != CpuState::current) prepare_cpu();
  if (mode.has_counter()) {
    advance(mode, position_, size);
    cpu_->crypt(in, out, size);
  } else if (!mode.has_feedback()) {
    cpu_->crypt(in, out, size);
  } else {
    crypt_with_feedback(in, out, size);
  }
}

inline const Position& CipherStream::position() const {
  if (iv_is_with_cpu_) {
    cpu_->read_iv(position_.iv);
    iv_is_with_cpu_ = false;
  }
  return position_;
}

inline Position CipherStream::reported_position() const {
  Position reported = position();
  if (algorithm_->mode.counts_block_in_use && reported.used != 0)
    add_blocks(algorithm_->mode, reported.iv, 1);
  return reported;
}

}  // namespace gpucrypt
