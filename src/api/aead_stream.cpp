// The C API's authenticated encryption of one message in pieces.
#include "src/api/boundary.h"
#include "src/crypto/aead/stream.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_aead {
  enum class Stage { aad, data, ended };

  AeadStream message;
  Stage stage = Stage::aad;
};

namespace {

constexpr const char* wrong_tag =
    "the tag is wrong: the data, AAD, nonce or key is not what was sealed";

gpucrypt_aead& unfinished(gpucrypt_aead* stream) {
  if (required(stream, "the context").stage == gpucrypt_aead::Stage::ended) {
    fail(GPUCRYPT_ERROR_STATE, "the message has ended");
  }
  return *stream;
}

}  // namespace

gpucrypt_status gpucrypt_aead_new(gpucrypt_aead** context, const char* aead,
                                  gpucrypt_direction direction, const void* key, size_t key_size,
                                  const void* nonce, size_t nonce_size) {
  return guarded([&] {
    required(context, "the result") = nullptr;
    const Algorithm& algorithm = algorithm_named(aead, GPUCRYPT_KIND_AEAD);
    const Direction way = direction_of(direction);
    check_key_size(algorithm, key_size);
    check_nonce_size(algorithm, nonce_size);
    Locator locator;
    const SecretBytes key_bytes = fetch_bytes(locator.input(key, key_size, "the key"));
    const SecretBytes nonce_bytes = fetch_bytes(locator.input(nonce, nonce_size, "the nonce"));
    *context = new gpucrypt_aead{{algorithm, way, key_bytes, nonce_bytes}};
  });
}

gpucrypt_status gpucrypt_aead_aad(gpucrypt_aead* context, const void* aad, size_t size,
                                  const gpucrypt_order* order) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    if (stream.stage != gpucrypt_aead::Stage::aad)
      fail(GPUCRYPT_ERROR_STATE, "AAD must come before the data");
    const Input from = Locator().input(aad, size, "the AAD");
    stream.message.add_aad(
        from, blocking(order_for(order, MemoryKinds().add(from).add(Output{nullptr, size}))));
  });
}

gpucrypt_status gpucrypt_aead_update(gpucrypt_aead* context, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    check_message_length(stream.message.algorithm(), 0, size);
    Locator locator;
    const Input from = locator.input(in, size, "the input");
    const Output to = locator.output(out, size, "the output");
    check_apart(from, to);
    stream.message.update(from, to, blocking(order_for(order, MemoryKinds().add(from).add(to))));
    if (size != 0) stream.stage = gpucrypt_aead::Stage::data;
  });
}

gpucrypt_status gpucrypt_aead_final(gpucrypt_aead* context, void* tag, size_t tag_size) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    check_tag_size(stream.message.algorithm(), tag_size);
    const Output found = Locator().output(tag, tag_size, "the tag");
    if (stream.message.direction() == Direction::encrypt) {
      const Secret<kernels::Unit> made = stream.message.take_tag();
      stream.stage = gpucrypt_aead::Stage::ended;
      return copy_bytes({reinterpret_cast<const uint8_t*>(made.w), tag_size}, found);
    }
    const bool right = stream.message.verify_tag(fetch_bytes(found));
    stream.stage = gpucrypt_aead::Stage::ended;
    if (!right) fail(GPUCRYPT_ERROR_AUTHENTICATION, "{}", wrong_tag);
  });
}

void gpucrypt_aead_free(gpucrypt_aead* context) { delete context; }
