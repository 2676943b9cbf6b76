// The engine's ciphers without authentication. EVP does their padding and gathers their blocks.
#include <utility>

#include "src/crypto/cipher/stream.h"
#include "src/openssl/ciphers.h"
#include "src/openssl/engine/errors.h"
#include "src/openssl/engine/methods.h"
#include "src/openssl/random.h"

namespace gpucrypt::engine {
namespace {

// EVP starts this as zeros, and copies it bytewise. Calls do not write it: it is small enough to
// share a cache line with what other threads read.
struct State {
  CipherStream* stream;

  // Programs read and write the running IV and `num` in the EVP context. This is the IV's address,
  // null where OpenSSL's own ciphers keep none there.
  uint8_t* iv;

  // The same IV inside the stream, for its fast path. Null until that has opened.
  const uint8_t* running_iv;
};

State& state_of(const EVP_CIPHER_CTX* context) {
  return *static_cast<State*>(EVP_CIPHER_CTX_get_cipher_data(context));
}

bool shares_iv(const Algorithm& algorithm) {
  return algorithm.iv_size != 0 && !algorithm.mode.has_custom_iv;
}

void find_iv(EVP_CIPHER_CTX* context, State& state) {
  state.iv = shares_iv(state.stream->algorithm()) ? EVP_CIPHER_CTX_iv_noconst(context) : nullptr;
  state.running_iv = nullptr;
}

// Takes up an IV that the program has changed.
void adopt_position(EVP_CIPHER_CTX* context, const State& state) {
  Position position = state.stream->reported_position();
  if (std::memcmp(state.iv, position.iv.data(), sizeof(Iv)) == 0) return;
  std::memcpy(position.iv.data(), state.iv, sizeof(Iv));
  position.used = EVP_CIPHER_CTX_get_num(context);
  state.stream->set_reported_position(position);
}

void publish_position(EVP_CIPHER_CTX* context, const State& state) {
  const Position position = state.stream->reported_position();
  std::memcpy(state.iv, position.iv.data(), sizeof(Iv));
  EVP_CIPHER_CTX_set_num(context, static_cast<int>(position.used));
}

int init(EVP_CIPHER_CTX* context, const uint8_t* key, const uint8_t* iv, int encrypting) {
  return guarded([&] {
    State& state = state_of(context);
    if (state.stream == nullptr) {
      const Algorithm& algorithm = algorithm_of(EVP_CIPHER_CTX_get_nid(context));
      state.stream = new CipherStream(algorithm);
      find_iv(context, state);
    }
    // EVP has already applied its rules for a missing IV to the one in the context.
    state.stream->init(encrypting != 0 ? Direction::encrypt : Direction::decrypt, key,
                       key == nullptr ? 0
                                      : used_key_size(state.stream->algorithm(),
                                                      EVP_CIPHER_CTX_get_key_length(context)),
                       state.iv != nullptr ? state.iv : iv);
    return 1;
  });
}

[[gnu::noinline]] int crypt_in_full(EVP_CIPHER_CTX* context, uint8_t* out, const uint8_t* in,
                                    size_t size) {
  return guarded([&] {
    State& state = state_of(context);
    if (state.stream == nullptr) fail(GPUCRYPT_ERROR_STATE, "no key has been set");
    CipherStream& stream = *state.stream;
    if (state.iv != nullptr) adopt_position(context, state);
    if (in != nullptr && !stream.try_shortcut(in, out, size))
      update_cipher(stream, {in, size}, {out, size});
    if (state.iv == nullptr) return 1;
    publish_position(context, state);
    // Ciphers with shorter blocks are too slow to gain from it.
    if (state.running_iv == nullptr && stream.algorithm().iv_size == sizeof(Iv))
      state.running_iv = stream.running_iv();
    return 1;
  });
}

int crypt(EVP_CIPHER_CTX* context, uint8_t* out, const uint8_t* in, size_t size) {
  CipherStream* stream = state_of(context).stream;
  if (stream == nullptr || in == nullptr || !stream->take_fast_path(size))
    return crypt_in_full(context, out, in, size);
  size_t written = 0;
  return stream->direct()(out, &written, size, in, size);
}

// The same for a cipher whose IV and `num` the program may read or change between calls.
int crypt_sharing_iv(EVP_CIPHER_CTX* context, uint8_t* out, const uint8_t* in, size_t size) {
  const State& state = state_of(context);
  if (in == nullptr || state.running_iv == nullptr ||
      std::memcmp(state.iv, state.running_iv, sizeof(Iv)) != 0 ||
      !state.stream->take_fast_path(size))
    return crypt_in_full(context, out, in, size);
  if (size % sizeof(Iv) != 0)
    EVP_CIPHER_CTX_set_num(context, static_cast<int>(state.stream->used_of_block(sizeof(Iv))));
  size_t written = 0;
  const int result = state.stream->direct()(out, &written, size, in, size);
  std::memcpy(state.iv, state.running_iv, sizeof(Iv));
  return result;
}

int control(EVP_CIPHER_CTX* context, int command, int /*number*/, void* pointer) {
  return guarded([&] {
    if (command == EVP_CTRL_COPY) {
      auto* destination = static_cast<EVP_CIPHER_CTX*>(pointer);
      State& copy = state_of(destination);
      if (const CipherStream* original = std::exchange(copy.stream, nullptr)) {
        copy.stream = new CipherStream(*original);
        find_iv(destination, copy);
      }
      return 1;
    }
    const Algorithm& algorithm = algorithm_of(EVP_CIPHER_CTX_get_nid(context));
    if (command != EVP_CTRL_RAND_KEY || !is_des(algorithm)) return -1;
    make_des_key(nullptr, algorithm, static_cast<uint8_t*>(pointer));
    return 1;
  });
}

int clean_up(EVP_CIPHER_CTX* context) {
  if (EVP_CIPHER_CTX_get_cipher_data(context) != nullptr) {
    delete std::exchange(state_of(context).stream, nullptr);
  }
  return 1;
}

}  // namespace

EVP_CIPHER* make_cipher(const Algorithm& algorithm, int nid) {
  unsigned long flags = 0;
  if (algorithm.mode.has_custom_iv) flags |= EVP_CIPH_CUSTOM_IV;
  if (algorithm.longest_key != 0) flags |= EVP_CIPH_VARIABLE_LENGTH;
  if (is_des(algorithm)) flags |= EVP_CIPH_RAND_KEY;
  return make_method(
      algorithm, nid, flags,
      {init, shares_iv(algorithm) ? crypt_sharing_iv : crypt, control, clean_up, sizeof(State)});
}

}  // namespace gpucrypt::engine
