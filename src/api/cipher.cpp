// The C API's ciphers without authentication.
#include "src/api/boundary.h"
#include "src/crypto/cipher/cbc_batch.h"
#include "src/crypto/cipher/padded.h"
#include "src/crypto/cipher/xts.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_cipher {
  PaddedCipher cipher;
  bool finished = false;
};

namespace {

const Algorithm& cipher_named(const char* name, bool (*suits)(Mode) = nullptr,
                              const char* takes = "") {
  const Algorithm& algorithm = algorithm_named(name, GPUCRYPT_KIND_CIPHER);
  if (suits != nullptr && !suits(algorithm.mode)) {
    fail(GPUCRYPT_ERROR_ALGORITHM, "this call takes {}, not {}", takes, algorithm.name);
  }
  return algorithm;
}

// The arguments of one call, each checked as it is asked for.
class Arguments {
 public:
  Arguments(const Algorithm& algorithm, const gpucrypt_order* order)
      : algorithm_(algorithm), order_(order) {}

  SecretBytes key(const void* data, size_t size) {
    check_key_size(algorithm_, size);
    return fetch_argument(locator_, data, size, "the key", order_);
  }

  Iv iv(const void* data, size_t size) {
    check_iv_size(algorithm_, size);
    Iv iv{};
    const Input found = locator_.input(data, size, "the IV");
    copy_bytes(found, {iv.data(), size}, found.on_host() ? Order{} : blocking(order()));
    return iv;
  }

  Input input(const void* data, size_t size) {
    return seen(locator_.input(data, size, "the input"));
  }
  Output output(void* data, size_t size) { return seen(locator_.output(data, size, "the output")); }

  std::pair<Input, Output> ends(const void* in, void* out, size_t size) {
    const std::pair both{input(in, size), output(out, size)};
    check_apart(both.first, both.second);
    return both;
  }

  template <class Cipher>
  void start(Cipher& cipher, Direction direction, const void* key_data, size_t key_size,
             const void* iv_data, size_t iv_size) {
    const SecretBytes checked_key = key(key_data, key_size);
    cipher.init(direction, checked_key.data(), key_size, iv(iv_data, iv_size).data());
  }

  const MemoryKinds& memory_kinds() const { return memory_kinds_; }
  Order order() const { return order_for(order_, memory_kinds_); }

 private:
  template <class Byte>
  Buffer<Byte> seen(const Buffer<Byte>& buffer) {
    memory_kinds_.add(buffer);
    return buffer;
  }

  const Algorithm& algorithm_;
  const gpucrypt_order* order_;
  Locator locator_;
  MemoryKinds memory_kinds_;
};

PaddedCipher& unfinished(gpucrypt_cipher* context) {
  if (required(context, "the context").finished)
    fail(GPUCRYPT_ERROR_STATE, "the message has ended");
  return context->cipher;
}

}  // namespace

gpucrypt_status gpucrypt_crypt(const char* cipher, gpucrypt_direction direction, const void* key,
                               size_t key_size, const void* iv, size_t iv_size, const void* in,
                               void* out, size_t size, const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(cipher);
    Arguments arguments(algorithm, order);
    CipherStream stream(algorithm);
    arguments.start(stream, direction_of(direction), key, key_size, iv, iv_size);
    const auto [from, to] = arguments.ends(in, out, size);
    stream.run_once(from, to, arguments.order());
  });
}

gpucrypt_status gpucrypt_keystream(const char* cipher, const void* key, size_t key_size,
                                   const void* iv, size_t iv_size, void* out, size_t size,
                                   const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(cipher, is_counter_mode, "a CTR cipher or ChaCha20");
    Arguments arguments(algorithm, order);
    CipherStream stream(algorithm);
    arguments.start(stream, Direction::encrypt, key, key_size, iv, iv_size);
    const Output to = arguments.output(out, size);
    stream.run_once({nullptr, size}, to, arguments.order());
  });
}

gpucrypt_status gpucrypt_xts_sectors(const char* cipher, gpucrypt_direction direction,
                                     const void* key, size_t key_size, uint64_t first_sector,
                                     size_t sector_size, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(
        cipher, [](Mode mode) { return mode == Mode::xts; }, "an XTS cipher");
    Arguments arguments(algorithm, order);
    const CipherKey checked(algorithm, direction_of(direction), arguments.key(key, key_size));
    check_xts_unit(sector_size);
    if (size % sector_size != 0) {
      fail(GPUCRYPT_ERROR_LENGTH, "{} bytes are no whole number of sectors of {}", size,
           sector_size);
    }
    const auto [from, to] = arguments.ends(in, out, size);
    if (size == 0) return;
    Iv first{};
    std::memcpy(first.data(), &first_sector, sizeof first_sector);
    Route route({.algorithm = algorithm,
                 .size = size,
                 .memory_kinds = arguments.memory_kinds(),
                 .order = arguments.order(),
                 .divisible = size > sector_size});
    run_xts(route, checked, first, sector_size, from, to);
  });
}

gpucrypt_status gpucrypt_cbc_encrypt_batch(const char* cipher, const void* key, size_t key_size,
                                           const gpucrypt_cbc_item* items, size_t count,
                                           const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(
        cipher, [](Mode mode) { return mode == Mode::cbc; }, "a CBC cipher");
    Arguments arguments(algorithm, order);
    const CipherKey checked(algorithm, Direction::encrypt, arguments.key(key, key_size));
    check_batch(items, count);
    if (count == 0) return;
    CbcBatch batch(checked, {items, count});
    batch.encrypt(order_for(order, batch.memory_kinds()));
  });
}

gpucrypt_status gpucrypt_cipher_new(gpucrypt_cipher** context, const char* cipher,
                                    gpucrypt_direction direction, const void* key, size_t key_size,
                                    const void* iv, size_t iv_size, int padding) {
  return guarded([&] {
    required(context, "the result") = nullptr;
    const Algorithm& algorithm = cipher_named(
        cipher, [](Mode mode) { return mode != Mode::xts; }, "any cipher but XTS");
    auto made = std::make_unique<gpucrypt_cipher>(gpucrypt_cipher{PaddedCipher(algorithm)});
    Arguments(algorithm, nullptr)
        .start(made->cipher, direction_of(direction), key, key_size, iv, iv_size);
    made->cipher.set_padding(padding != 0);
    *context = made.release();
  });
}

gpucrypt_status gpucrypt_cipher_update(gpucrypt_cipher* context, const void* in, void* out,
                                       size_t size, size_t* written, const gpucrypt_order* order) {
  return guarded([&] {
    required(written, "the count of bytes written") = 0;
    PaddedCipher& cipher = unfinished(context);
    Arguments arguments(cipher.stream().algorithm(), order);
    const Input from = arguments.input(in, size);
    const Output to = arguments.output(out, cipher.output_size(size));
    check_apart(from, to);
    cipher.update(from, to, blocking(arguments.order()));
    *written = to.size;
  });
}

gpucrypt_status gpucrypt_cipher_final(gpucrypt_cipher* context, void* out, size_t* written) {
  return guarded([&] {
    required(written, "the count of bytes written") = 0;
    // On a copy, so that a bad `out` leaves the message open.
    PaddedCipher ending = unfinished(context);
    const Input last = ending.finish();
    copy_bytes(last, Locator().output(out, last.size, "the output"));
    context->finished = true;
    *written = last.size;
  });
}

void gpucrypt_cipher_free(gpucrypt_cipher* context) { delete context; }
