#include "src/crypto/aead/item.h"

#include <openssl/crypto.h>

#include "src/crypto/aead/message.h"
#include "src/runtime/memory/copy.h"

namespace gpucrypt {
namespace {

Bytes bytes_of(const Input& buffer) { return {buffer.data, buffer.size}; }

// Writes the tag, or checks it.
bool settle(Direction direction, const Item& item, const Secret<kernels::Unit>& tag,
            const Order& order) {
  const Input own = {reinterpret_cast<const uint8_t*>(tag.w), item.tag.size};
  if (direction == Direction::encrypt) {
    copy_bytes(own, item.tag, order);
    return true;
  }
  Secret<kernels::Unit> given;
  copy_bytes(item.tag, {reinterpret_cast<uint8_t*>(given.w), own.size}, order);
  if (CRYPTO_memcmp(given.w, own.data, own.size) == 0) return true;
  clear_bytes(item.out, order);
  return false;
}

}  // namespace

void check_sizes_of(const Algorithm& algorithm, const gpucrypt_aead_item& item) {
  check_key_size(algorithm, item.key_size);
  check_nonce_size(algorithm, item.nonce_size);
  check_tag_size(algorithm, item.tag_size);
  check_message_length(algorithm, 0, item.size);
}

bool run_on_openssl(OpenSslAead& cipher, Direction direction, const Item& item) {
  cipher.start(direction, bytes_of(item.key), bytes_of(item.nonce));
  cipher.feed(bytes_of(item.aad), nullptr);
  cipher.feed(bytes_of(item.in), item.out.data);
  if (direction == Direction::encrypt) return settle(direction, item, cipher.take_tag(), {});
  const bool right = cipher.verify_tag(bytes_of(item.tag));
  if (!right) clear_bytes(item.out, {});
  return right;
}

bool run_alone(const Algorithm& algorithm, Direction direction, const Item& item,
               const Order& order) {
  Route route(call_for_part(algorithm, 0, item.in, item.out, order));
  const bool on_host =
      item.key.on_host() && item.nonce.on_host() && item.aad.on_host() && item.tag.on_host();
  if (route.stays_here() && on_host) {
    OpenSslAead cipher(algorithm);
    bool right = false;
    route.run_here([&] { right = run_on_openssl(cipher, direction, item); });
    return right;
  }
  Message message(algorithm, fetch_bytes(item.key, order), fetch_bytes(item.nonce, order));
  message.add_aad(item.aad, order);
  try {
    message.crypt(route, direction, item.in, item.out);
    return settle(direction, item, message.tag(), order);
  } catch (const std::exception&) {
    if (direction == Direction::decrypt) withdraw_output(item, order);
    throw;
  }
}

void withdraw_output(const Item& item, const Order& order) noexcept {
  if (item.in.data != item.out.data)
    attempt([&] { clear_bytes(item.out, item.out.on_host() ? Order{} : order); });
}

}  // namespace gpucrypt
