// The C API's authenticated encryption of one message in pieces.
#include <openssl/core_names.h>
#include <openssl/params.h>

#include "src/api/boundary.h"
#include "src/crypto/aead/context.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_aead {
  enum class Stage { aad, data, ended };

  AeadContext context;
  Direction direction;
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

void expect(bool accepted) {
  if (!accepted) fail(GPUCRYPT_ERROR_INTERNAL, "OpenSSL failed");
}

void feed(gpucrypt_aead& stream, const Input& in, const Output& out, const gpucrypt_order* order) {
  size_t written = 0;
  expect(stream.context.process(AeadContext::Entry::update, in, out, &written,
                                blocking(order_for(order, MemoryKinds().add(in).add(out)))));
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
    std::unique_ptr<gpucrypt_aead> made(new gpucrypt_aead{{algorithm, Caller::api}, way});
    Locator locator;
    expect(made->context.init(way, fetch_argument(locator, key, key_size, "the key", nullptr),
                              fetch_argument(locator, nonce, nonce_size, "the nonce", nullptr)));
    *context = made.release();
  });
}

gpucrypt_status gpucrypt_aead_aad(gpucrypt_aead* context, const void* aad, size_t size,
                                  const gpucrypt_order* order) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    if (stream.stage != gpucrypt_aead::Stage::aad)
      fail(GPUCRYPT_ERROR_STATE, "AAD must come before the data");
    feed(stream, Locator().input(aad, size, "the AAD"), {nullptr, size}, order);
  });
}

gpucrypt_status gpucrypt_aead_update(gpucrypt_aead* context, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    check_message_length(stream.context.algorithm(), 0, size);
    Locator locator;
    const Input from = locator.input(in, size, "the input");
    const Output to = locator.output(out, size, "the output");
    check_apart(from, to);
    feed(stream, from, to, order);
    if (size != 0) stream.stage = gpucrypt_aead::Stage::data;
  });
}

gpucrypt_status gpucrypt_aead_final(gpucrypt_aead* context, void* tag, size_t tag_size) {
  return guarded([&] {
    gpucrypt_aead& stream = unfinished(context);
    check_tag_size(stream.context.algorithm(), tag_size);
    const Output found = Locator().output(tag, tag_size, "the tag");
    SecretBytes bytes =
        stream.direction == Direction::decrypt ? fetch_bytes(found) : SecretBytes(tag_size);
    OSSL_PARAM params[] = {
        OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, bytes.data(), tag_size),
        OSSL_PARAM_END};
    size_t written = 0;
    if (stream.direction == Direction::encrypt) {
      expect(stream.context.finish(&written) && stream.context.get_params(params));
      stream.stage = gpucrypt_aead::Stage::ended;
      return copy_bytes({bytes.data(), tag_size}, found);
    }
    expect(stream.context.set_params(params));
    const QuietErrors quiet;
    const bool right = stream.context.finish(&written);
    stream.stage = gpucrypt_aead::Stage::ended;
    if (!right) fail(GPUCRYPT_ERROR_AUTHENTICATION, "{}", wrong_tag);
  });
}

void gpucrypt_aead_free(gpucrypt_aead* context) { delete context; }
