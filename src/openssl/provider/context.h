// What the provider's algorithms share.
#pragma once

#include <openssl/core_dispatch.h>
#include <openssl/params.h>
#include <openssl/proverr.h>

#include <array>
#include <utility>

#include "src/crypto/cpu/implementation.h"
#include "src/crypto/cpu/refusal.h"

namespace gpucrypt::provider {

// One loading of the provider, which OpenSSL passes around as `provctx`.
struct Context {
  const OSSL_CORE_HANDLE* handle = nullptr;
  OSSL_LIB_CTX* library = nullptr;  // the one that loaded it; null is the default one
  OSSL_FUNC_core_new_error_fn* new_error = nullptr;
  OSSL_FUNC_core_vset_error_fn* vset_error = nullptr;

  // Puts the exception being handled on the host's error queue. A Refusal gets the library and the
  // reason that the default provider would give.
  void raise_current_exception() const noexcept;

  // Returns what `body` does, or else 0 or null with its exception on the queue.
  template <class Body>
  auto guarded(Body&& body) const noexcept -> decltype(body()) {
    try {
      return body();
    } catch (const std::exception&) {
      raise_current_exception();
      return {};
    }
  }
};

// For the state of a message, which has its `provider`.
template <class State>
void* copy_context(void* address) {
  const State& state = *static_cast<State*>(address);
  return state.provider.guarded([&] { return new State(state); });
}

template <class State>
void free_context(void* address) {
  delete static_cast<State*>(address);
}

inline void check_room(size_t room, size_t needed) {
  if (room < needed) {
    refuse(PROV_R_OUTPUT_BUFFER_TOO_SMALL, GPUCRYPT_ERROR_ARGUMENT,
           "the output needs {} bytes, but has {}", needed, room);
  }
}

// Fills in those of the numbers that `params` asks for. Returns 1, or 0 if one does not fit.
inline int give_numbers(OSSL_PARAM params[],
                        std::initializer_list<std::pair<const char*, size_t>> numbers) {
  for (const auto& [name, value] : numbers) {
    OSSL_PARAM* param = OSSL_PARAM_locate(params, name);
    if (param != nullptr && OSSL_PARAM_set_size_t(param, value) != 1) return 0;
  }
  return 1;
}

using Functions = std::vector<OSSL_DISPATCH>;

// Each gives an algorithm's entry points, without the closing entry.
Functions aead_functions(const Algorithm& algorithm);
Functions cipher_functions(const Algorithm& algorithm);
Functions digest_functions(const Algorithm& algorithm);
Functions extendable_digest_functions(const Algorithm& algorithm);

template <class Function>
OSSL_DISPATCH entry(int id, Function* function) {
  return {id, reinterpret_cast<void (*)()>(function)};
}

// For a `Function` whose first argument is one of the rows that `Rows()` gives.
template <auto Rows, auto Function>
struct Binder;

template <auto Rows, class Result, class Row, class... Arguments,
          Result (*Function)(const Row&, Arguments...)>
struct Binder<Rows, Function> {
  template <size_t Index>
  static Result call(Arguments... arguments) {
    return Function(Rows()[Index], arguments...);
  }

  template <size_t... Indexes>
  static auto pick(size_t index, std::index_sequence<Indexes...> /*all*/) {
    static constexpr std::array calls{&call<Indexes>...};
    return calls[index];
  }
};

// OpenSSL does not tell an entry point which algorithm it was called for. This gives one that calls
// `Function(algorithm, ...)`.
template <auto Function>
OSSL_DISPATCH bound_entry(int id, const Algorithm& algorithm) {
  return entry(id, Binder<algorithms, Function>::pick(algorithm.index,
                                                      std::make_index_sequence<algorithm_count>()));
}

}  // namespace gpucrypt::provider
