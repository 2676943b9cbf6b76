// The engine's digests.
#include <utility>

#include "src/openssl/digests.h"
#include "src/openssl/engine/errors.h"
#include "src/openssl/engine/methods.h"

namespace gpucrypt::engine {
namespace {

// OpenSSL zeroes this at first and after the digest, and copies it byte by byte.
struct State {
  Hasher* hasher;
  size_t digest_size;
};

// Null in a context that only stands in for a MAC.
State* find_state(const EVP_MD_CTX* context) {
  return static_cast<State*>(EVP_MD_CTX_get0_md_data(context));
}

State& live_state(const EVP_MD_CTX* context) {
  State* state = find_state(context);
  if (state == nullptr || state->hasher == nullptr) {
    fail(GPUCRYPT_ERROR_STATE, "the message has not begun, or has already ended");
  }
  return *state;
}

int init(EVP_MD_CTX* context) {
  return guarded([&] {
    State& state = *find_state(context);
    if (state.hasher == nullptr) {
      state.hasher = new Hasher(algorithm_of(EVP_MD_get_type(EVP_MD_CTX_get0_md(context))));
    }
    state.hasher->restart();
    state.digest_size = EVP_MD_get_size(EVP_MD_CTX_get0_md(context));
    return 1;
  });
}

[[gnu::noinline]] int update_in_full(EVP_MD_CTX* context, const void* in, size_t size) {
  return guarded([&] {
    update_digest(*live_state(context).hasher, static_cast<const uint8_t*>(in), size);
    return 1;
  });
}

int update(EVP_MD_CTX* context, const void* in, size_t size) {
  const State* state = find_state(context);
  if (state == nullptr || state->hasher == nullptr || !state->hasher->take_fast_path(size))
    return update_in_full(context, in, size);
  return state->hasher->update_directly(static_cast<const uint8_t*>(in), size);
}

int finish(EVP_MD_CTX* context, uint8_t* out) {
  return guarded([&] {
    const State& state = live_state(context);
    state.hasher->finish(evp_buffer(out, state.digest_size));
    return 1;
  });
}

int copy(EVP_MD_CTX* destination, const EVP_MD_CTX* /*source*/) {
  return guarded([&] {
    State* state = find_state(destination);
    if (state != nullptr && state->hasher != nullptr) {
      const Hasher* original = std::exchange(state->hasher, nullptr);
      state->hasher = new Hasher(*original);
    }
    return 1;
  });
}

int clean_up(EVP_MD_CTX* context) {
  if (State* state = find_state(context)) delete std::exchange(state->hasher, nullptr);
  return 1;
}

// S/MIME asks with no context, and takes only this answer for "no such command".
constexpr int unknown_command = -2;

int control(EVP_MD_CTX* context, int command, int number, void* pointer) {
  if (command != EVP_MD_CTRL_XOF_LEN && command != EVP_CTRL_SSL3_MASTER_SECRET)
    return unknown_command;
  return guarded([&] {
    State& state = live_state(context);
    if (number < 0) fail(GPUCRYPT_ERROR_LENGTH, "a length of {} bytes", number);
    if (command == EVP_MD_CTRL_XOF_LEN) {
      check_digest_size(state.hasher->algorithm(), number);
      state.digest_size = number;
      return 1;
    }
    if (!takes_master_secret(state.hasher->algorithm())) return unknown_command;
    add_master_secret(*state.hasher, static_cast<const uint8_t*>(pointer), number);
    return 1;
  });
}

}  // namespace

EVP_MD* make_digest(const Algorithm& algorithm, int nid) {
  const EVP_MD* built_in = algorithm.needs_openssl ? EVP_get_digestbynid(nid) : nullptr;
  EVP_MD* digest =
      EVP_MD_meth_new(nid, built_in != nullptr ? EVP_MD_get_pkey_type(built_in) : NID_undef);
  if (digest == nullptr) throw std::bad_alloc();
  EVP_MD_meth_set_flags(digest, (built_in != nullptr ? EVP_MD_get_flags(built_in) : 0) |
                                    (algorithm.hash->is_extendable ? EVP_MD_FLAG_XOF : 0));
  // Callers size their buffers by OpenSSL's length for SHAKE, which is shorter than ours.
  EVP_MD_meth_set_result_size(digest, built_in != nullptr
                                          ? EVP_MD_get_size(built_in)
                                          : static_cast<int>(algorithm.digest_size));
  EVP_MD_meth_set_input_blocksize(digest, static_cast<int>(algorithm.block_size));
  EVP_MD_meth_set_app_datasize(digest, sizeof(State));
  EVP_MD_meth_set_init(digest, init);
  EVP_MD_meth_set_update(digest, update);
  EVP_MD_meth_set_final(digest, finish);
  EVP_MD_meth_set_copy(digest, copy);
  EVP_MD_meth_set_cleanup(digest, clean_up);
  EVP_MD_meth_set_ctrl(digest, control);
  return digest;
}

}  // namespace gpucrypt::engine
