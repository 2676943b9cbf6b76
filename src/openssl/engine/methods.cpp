#include "src/openssl/engine/methods.h"

#include <map>
#include <set>
#include <unordered_map>

#include "src/base/process.h"
#include "src/crypto/cpu/implementation.h"
#include "src/openssl/engine/errors.h"
#include "src/openssl/offer.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt::engine {
namespace {

// BLAKE3 has no OID, which OBJ_create would ask for.
int add_object(const Algorithm& algorithm) {
  ASN1_OBJECT* object = ASN1_OBJECT_create(
      OBJ_new_nid(1), nullptr, 0, upper_case(algorithm.name).c_str(), algorithm.name.c_str());
  if (object == nullptr) throw std::bad_alloc();
  const int nid = OBJ_add_object(object);
  ASN1_OBJECT_free(object);
  return nid;
}

int find_nid(const Algorithm& algorithm) {
  for (const std::string_view view : algorithm.names()) {
    const std::string name(view);
    for (const int nid : {OBJ_ln2nid(name.c_str()), OBJ_sn2nid(upper_case(name).c_str())}) {
      if (nid != NID_undef) return nid;
    }
  }
  return algorithm.needs_openssl ? NID_undef : add_object(algorithm);
}

// The algorithms that have a NID: the others are out of an engine's reach.
const std::unordered_map<int, const Algorithm*>& by_nid() {
  static const auto& known = *[] {
    auto made = std::make_unique<std::unordered_map<int, const Algorithm*>>();
    for (const Algorithm& algorithm : algorithms()) {
      if (!is_available(algorithm)) continue;
      if (const int nid = find_nid(algorithm); nid != NID_undef) (*made)[nid] = &algorithm;
    }
    return made.release();
  }();
  return known;
}

const EVP_CIPHER* cipher_for(int nid);

// Only a cipher that EVP_get_cipherbyname() finds has a NID in EVP, and so can reach an engine.
void add_name_if_missing(const Algorithm& algorithm) {
  if (algorithm.needs_openssl || !algorithm.encrypts() || !is_available(algorithm)) return;
  if (EVP_get_cipherbyname(algorithm.name.c_str()) == nullptr)
    EVP_add_cipher(cipher_for(find_nid(algorithm)));
}

// OpenSSL may keep a list, so each one lasts.
int list_nids(bool digests, const int** nids) {
  std::map<unsigned, int> in_table_order;
  for (const auto& [nid, algorithm] : by_nid()) {
    if ((digests ? algorithm->is_hash() : algorithm->encrypts()) && engine_lists(*algorithm)) {
      in_table_order[algorithm->index] = nid;
      add_name_if_missing(*algorithm);
    }
  }
  std::vector<int> list;
  list.reserve(in_table_order.size());
  for (const auto& [index, nid] : in_table_order) list.push_back(nid);
  const std::lock_guard lock(inherited_state_lock());
  static auto& lists = *new std::set<std::vector<int>>;
  *nids = lists.insert(list).first->data();
  return static_cast<int>(list.size());
}

// Null unless the NID is one of our ciphers or digests, as asked.
template <class Method>
const Method* method_for(int nid, Method* (*make)(const Algorithm&, int), void (*free)(Method*)) {
  static PerAlgorithm<std::atomic<Method*>> made;
  const auto found = by_nid().find(nid);
  if (found == by_nid().end()) return nullptr;
  const Algorithm& algorithm = *found->second;
  if (!(std::is_same_v<Method, EVP_MD> ? algorithm.is_hash() : algorithm.encrypts()))
    return nullptr;
  Method* known = made[algorithm.index];
  if (known != nullptr) return known;
  Method* fresh = make(algorithm, nid);
  if (made[algorithm.index].compare_exchange_strong(known, fresh)) return fresh;
  free(fresh);
  return known;
}

EVP_CIPHER* make_any_cipher(const Algorithm& algorithm, int nid) {
  return (algorithm.kind == GPUCRYPT_KIND_AEAD ? make_aead : make_cipher)(algorithm, nid);
}

const EVP_CIPHER* cipher_for(int nid) {
  return method_for(nid, make_any_cipher, EVP_CIPHER_meth_free);
}

const EVP_MD* digest_for(int nid) { return method_for(nid, make_digest, EVP_MD_meth_free); }

}  // namespace

const Algorithm& algorithm_of(int nid) { return *by_nid().at(nid); }

EVP_CIPHER* make_method(const Algorithm& algorithm, int nid, unsigned long flags,
                        const CipherFunctions& functions) {
  EVP_CIPHER* cipher = EVP_CIPHER_meth_new(nid, static_cast<int>(algorithm.block_size),
                                           static_cast<int>(algorithm.key_size));
  if (cipher == nullptr) throw std::bad_alloc();
  EVP_CIPHER_meth_set_iv_length(cipher, static_cast<int>(algorithm.iv_size));
  EVP_CIPHER_meth_set_flags(
      cipher, flags | algorithm.evp_mode | EVP_CIPH_ALWAYS_CALL_INIT | EVP_CIPH_CUSTOM_COPY);
  EVP_CIPHER_meth_set_impl_ctx_size(cipher, functions.state_size);
  EVP_CIPHER_meth_set_init(cipher, functions.init);
  EVP_CIPHER_meth_set_do_cipher(cipher, functions.crypt);
  EVP_CIPHER_meth_set_ctrl(cipher, functions.control);
  EVP_CIPHER_meth_set_cleanup(cipher, functions.clean_up);
  return cipher;
}

int select_cipher(ENGINE* /*engine*/, const EVP_CIPHER** cipher, const int** nids, int nid) {
  return guarded([&] {
    if (cipher == nullptr) return list_nids(false, nids);
    *cipher = cipher_for(nid);
    // `openssl enc -engine` would fail outright on a cipher that the engine lacks.
    if (*cipher == nullptr) *cipher = EVP_get_cipherbynid(nid);
    return *cipher != nullptr ? 1 : 0;
  });
}

int select_digest(ENGINE* /*engine*/, const EVP_MD** digest, const int** nids, int nid) {
  return guarded([&] {
    if (digest == nullptr) return list_nids(true, nids);
    *digest = digest_for(nid);
    return *digest != nullptr ? 1 : 0;
  });
}

void prepare_methods() {
  // Every call on every thread reads its method. One made at first use would share a cache line
  // with that caller's context, which every call writes.
  for (const auto& [nid, algorithm] : by_nid()) {
    if (algorithm->is_hash()) digest_for(nid);
    if (algorithm->encrypts()) cipher_for(nid);
  }
  add_missing_cipher_names();
  for (const auto& [nid, algorithm] : by_nid()) {
    if (algorithm->needs_openssl || !algorithm->is_hash()) continue;
    if (EVP_get_digestbyname(algorithm->name.c_str()) == nullptr) EVP_add_digest(digest_for(nid));
  }
}

void add_missing_cipher_names() {
  for (const Algorithm& algorithm : algorithms()) {
    // Ours takes no parameters, so it must not stand in unasked for a cipher that OpenSSL has.
    if (default_implementation(algorithm) == nullptr) add_name_if_missing(algorithm);
  }
}

}  // namespace gpucrypt::engine
