// The C API's ciphers without authentication.
#include "src/api/boundary.h"
#include "src/crypto/cipher/cbc_batch.h"
#include "src/crypto/cipher/padded.h"
#include "src/crypto/cipher/xts_work.h"
#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/order.h"

using namespace gpucrypt;
using namespace gpucrypt::api;

struct gpucrypt_cipher {
  PaddedCipher cipher;
  bool finished = false;
};

namespace {

const Algorithm& cipher_named(const char* name, bool (*suits)(const Algorithm&) = nullptr,
                              const char* takes = "") {
  const Algorithm& algorithm = algorithm_named(name, GPUCRYPT_KIND_CIPHER);
  if (suits != nullptr && !suits(algorithm)) {
    fail(GPUCRYPT_ERROR_ALGORITHM, "this call takes {}, not {}", takes, algorithm.name);
  }
  return algorithm;
}

// The arguments of one call. All are checked and located before the first is read, since where they
// are decides which stream may still be writing them.
class Arguments {
 public:
  explicit Arguments(const Algorithm& algorithm) : algorithm_(algorithm) {}

  void locate_key(const void* data, size_t size) {
    check_key_size(algorithm_, size);
    copied_.add(key_ = locator_.input(data, size, "the key"));
  }

  void locate_iv(const void* data, size_t size) {
    check_iv_size(algorithm_, size);
    copied_.add(iv_ = locator_.input(data, size, "the IV"));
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

  const MemoryKinds& buffers() const { return buffers_; }
  const Input& located_key() const { return key_; }

  // ---- Once all are located. ----

  Order wait(const gpucrypt_order* given) const { return order_for(given, buffers_, copied_); }

  CipherKey read_key(Direction direction, const Order& order) const {
    return {algorithm_, direction, fetch_bytes(key_, order)};
  }

  template <class Cipher>
  void start(Cipher& cipher, Direction direction, const Order& order) const {
    Iv iv{};
    copy_bytes(iv_, {iv.data(), iv_.size}, iv_.on_host() ? Order{} : blocking(order));
    cipher.init(direction, fetch_bytes(key_, order).data(), key_.size, iv.data());
  }

 private:
  template <class Byte>
  Buffer<Byte> seen(const Buffer<Byte>& buffer) {
    buffers_.add(buffer);
    return buffer;
  }

  const Algorithm& algorithm_;
  Locator locator_;
  Input key_;
  Input iv_;
  MemoryKinds buffers_;
  MemoryKinds copied_;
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
    Arguments arguments(algorithm);
    CipherStream stream(algorithm);
    arguments.locate_key(key, key_size);
    arguments.locate_iv(iv, iv_size);
    const auto [from, to] = arguments.ends(in, out, size);
    const Order turn = arguments.wait(order);
    arguments.start(stream, direction_of(direction), turn);
    stream.run_once(from, to, turn);
  });
}

gpucrypt_status gpucrypt_keystream(const char* cipher, const void* key, size_t key_size,
                                   const void* iv, size_t iv_size, void* out, size_t size,
                                   const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(
        cipher, [](const Algorithm& row) { return row.mode.has_counter(); },
        "a CTR cipher or ChaCha20");
    Arguments arguments(algorithm);
    CipherStream stream(algorithm);
    arguments.locate_key(key, key_size);
    arguments.locate_iv(iv, iv_size);
    const Output to = arguments.output(out, size);
    const Order turn = arguments.wait(order);
    arguments.start(stream, Direction::encrypt, turn);
    stream.run_once({nullptr, size}, to, turn);
  });
}

gpucrypt_status gpucrypt_xts_sectors(const char* cipher, gpucrypt_direction direction,
                                     const void* key, size_t key_size, uint64_t first_sector,
                                     size_t sector_size, const void* in, void* out, size_t size,
                                     const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(
        cipher, [](const Algorithm& row) { return row.mode.has_tweak(); }, "an XTS cipher");
    Arguments arguments(algorithm);
    arguments.locate_key(key, key_size);
    check_xts_unit(sector_size);
    if (size % sector_size != 0) {
      fail(GPUCRYPT_ERROR_LENGTH, "{} bytes are no whole number of sectors of {}", size,
           sector_size);
    }
    const auto [from, to] = arguments.ends(in, out, size);
    const Order turn = arguments.wait(order);
    const CipherKey checked = arguments.read_key(direction_of(direction), turn);
    if (size == 0) return;
    Iv first{};
    std::memcpy(first.data(), &first_sector, sizeof first_sector);
    Route route({.algorithm = algorithm,
                 .size = size,
                 .memory_kinds = arguments.buffers(),
                 .order = turn,
                 .divisible = size > sector_size});
    run_xts(route, checked, first, sector_size, from, to);
  });
}

gpucrypt_status gpucrypt_cbc_encrypt_batch(const char* cipher, const void* key, size_t key_size,
                                           const gpucrypt_cbc_item* items, size_t count,
                                           const gpucrypt_order* order) {
  return guarded([&] {
    const Algorithm& algorithm = cipher_named(
        cipher, [](const Algorithm& row) { return row.cipher_kernels.encrypt_batch != nullptr; },
        "a CBC cipher");
    Arguments arguments(algorithm);
    arguments.locate_key(key, key_size);
    check_batch(items, count, order);
    if (count == 0) return;
    CbcBatch batch(algorithm, {items, count});
    const Order turn =
        order_for(order, batch.memory_kinds(), batch.copied().add(arguments.located_key()));
    const CipherKey checked = arguments.read_key(Direction::encrypt, turn);
    batch.set_key(checked);
    batch.encrypt(turn);
  });
}

gpucrypt_status gpucrypt_cipher_new(gpucrypt_cipher** context, const char* cipher,
                                    gpucrypt_direction direction, const void* key, size_t key_size,
                                    const void* iv, size_t iv_size, int padding) {
  return guarded([&] {
    required(context, "the result") = nullptr;
    const Algorithm& algorithm = cipher_named(
        cipher, [](const Algorithm& row) { return !row.mode.has_tweak(); }, "any cipher but XTS");
    auto made = std::make_unique<gpucrypt_cipher>(gpucrypt_cipher{PaddedCipher(algorithm)});
    Arguments arguments(algorithm);
    arguments.locate_key(key, key_size);
    arguments.locate_iv(iv, iv_size);
    arguments.start(made->cipher, direction_of(direction), arguments.wait(nullptr));
    made->cipher.set_padding(padding != 0);
    *context = made.release();
  });
}

gpucrypt_status gpucrypt_cipher_update(gpucrypt_cipher* context, const void* in, void* out,
                                       size_t size, size_t* written, const gpucrypt_order* order) {
  return guarded([&] {
    required(written, "the count of bytes written") = 0;
    PaddedCipher& cipher = unfinished(context);
    Arguments arguments(cipher.stream().algorithm());
    const Input from = arguments.input(in, size);
    const Output to = arguments.output(out, cipher.output_size(size));
    check_apart(from, to);
    cipher.update(from, to, blocking(arguments.wait(order)));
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
