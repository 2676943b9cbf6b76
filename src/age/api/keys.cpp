// The C API's keys.
#include "src/age/api/boundary.h"
#include "src/age/key_file.h"
#include "src/age/keys/post_quantum.h"
#include "src/age/keys/x25519.h"

using namespace gpucrypt::age;

gpucrypt_status gpucrypt_age_keygen(char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE]) {
  return guarded(
      [&] { generate_identity(x25519_identity_prefix, &required(identity, "the result")); });
}

gpucrypt_status gpucrypt_age_keygen_pq(char identity[GPUCRYPT_AGE_PQ_IDENTITY_TEXT_SIZE]) {
  return guarded([&] {
    require_ml_kem();
    generate_identity(post_quantum_identity_prefix, &required(identity, "the result"));
  });
}

gpucrypt_status gpucrypt_age_keys_new(gpucrypt_age_keys** keys) {
  return guarded([&] {
    gpucrypt_age_keys*& result = required(keys, "the result") = nullptr;
    result = new gpucrypt_age_keys;
  });
}

gpucrypt_status gpucrypt_age_keys_add(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                      const void* text, size_t size) {
  return gpucrypt_age_keys_add_named(keys, kind, text, size, "the key file");
}

gpucrypt_status gpucrypt_age_keys_add_named(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                            const void* text, size_t size, const char* name) {
  return guarded([&] {
    KeySet& set = required(keys, "the set of keys");
    const std::string_view given = host_text(text, size, "the text");
    switch (kind) {
      case GPUCRYPT_AGE_RECIPIENTS:
        return add_recipients(set, given, &required(name, "the name"));
      case GPUCRYPT_AGE_IDENTITIES:
        return add_identities(set, given, &required(name, "the name"));
      case GPUCRYPT_AGE_PASSPHRASE:
        if (given.empty()) bad_key("the passphrase is empty");
        set.user.passphrase = gpucrypt::SecretBytes(given.begin(), given.end());
        return;
    }
    gpucrypt::fail(GPUCRYPT_ERROR_ARGUMENT, "no such kind of key");
  });
}

gpucrypt_status gpucrypt_age_keys_set_prompt(gpucrypt_age_keys* keys, gpucrypt_age_prompt prompt,
                                             void* context) {
  return guarded([&] { required(keys, "the set of keys").user.set_prompt(prompt, context); });
}

gpucrypt_status gpucrypt_age_keys_set_plugin_timeout(gpucrypt_age_keys* keys, unsigned seconds) {
  return guarded([&] { required(keys, "the set of keys").user.plugin_timeout = seconds; });
}

gpucrypt_status gpucrypt_age_keys_recipients(const gpucrypt_age_keys* keys, char** text) {
  return guarded([&] {
    char*& result = required(text, "the result") = nullptr;
    std::string lines;
    for (const auto& recipient : required(keys, "the set of keys").recipients())
      lines += recipient->to_text() + '\n';
    result = strdup(lines.c_str());
    if (result == nullptr) throw std::bad_alloc();
  });
}

void gpucrypt_age_keys_free(gpucrypt_age_keys* keys) { delete keys; }
