// The functions of gpucrypt_age.h: they check arguments and translate errors.
#include <gpucrypt_age.h>

#include "src/age/payload/runs.h"
#include "src/age/keys/envelope.h"
#include "src/api/boundary.h"

using namespace gpucrypt;
using api::guarded;
using api::required;

struct gpucrypt_age_keys : age::KeySet {};

struct gpucrypt_age {
  age::Key payload_key;
  std::string new_header;  // empty for a file that was unlocked
};

namespace {

std::string_view host_text(const void* data, size_t size, const char* what) {
  if (!Locator().input(data, size, what).on_host()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} must be in host memory", what);
  }
  return {static_cast<const char*>(data), size};
}

age::Run run_of(uint64_t first, int last, const void* in, void* out, size_t size,
                const gpucrypt_order* order) {
  return {first, last != 0, static_cast<const uint8_t*>(in), static_cast<uint8_t*>(out),
          size,  order};
}

}  // namespace

gpucrypt_status gpucrypt_age_keygen(char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE]) {
  return guarded([&] { age::generate_identity(&required(identity, "the result")); });
}

gpucrypt_status gpucrypt_age_keys_new(gpucrypt_age_keys** keys) {
  return guarded([&] {
    gpucrypt_age_keys*& result = required(keys, "the result") = nullptr;
    result = new gpucrypt_age_keys;
  });
}

gpucrypt_status gpucrypt_age_keys_add(gpucrypt_age_keys* keys, gpucrypt_age_key_kind kind,
                                      const void* text, size_t size) {
  return guarded([&] {
    age::KeySet& set = required(keys, "the set of keys");
    const std::string_view given = host_text(text, size, "the text");
    switch (kind) {
      case GPUCRYPT_AGE_RECIPIENTS:
        return set.add_recipients(given);
      case GPUCRYPT_AGE_IDENTITIES:
        return set.add_identities(given);
      case GPUCRYPT_AGE_PASSPHRASE:
        return set.set_passphrase(as_bytes(given));
    }
    fail(GPUCRYPT_ERROR_ARGUMENT, "no such kind of key");
  });
}

gpucrypt_status gpucrypt_age_keys_recipients(const gpucrypt_age_keys* keys, char** text) {
  return guarded([&] {
    char*& result = required(text, "the result") = nullptr;
    std::string lines;
    for (const age::PublicKey& recipient : required(keys, "the set of keys").recipients) {
      lines += age::recipient_text(recipient) + '\n';
    }
    result = strdup(lines.c_str());
    if (result == nullptr) throw std::bad_alloc();
  });
}

void gpucrypt_age_keys_free(gpucrypt_age_keys* keys) { delete keys; }

gpucrypt_status gpucrypt_age_create(gpucrypt_age** file, const gpucrypt_age_keys* keys,
                                    const void** header, size_t* header_size) {
  return guarded([&] {
    gpucrypt_age*& result = required(file, "the result") = nullptr;
    required(header, "the header's result") = nullptr;
    required(header_size, "the header size's result") = 0;
    age::NewFile created = age::create_file(required(keys, "the set of keys"));
    result = new gpucrypt_age{created.payload_key, std::move(created.header)};
    *header = result->new_header.data();
    *header_size = result->new_header.size();
  });
}

gpucrypt_status gpucrypt_age_inspect(const void* start, size_t size, size_t* header_size,
                                     gpucrypt_age_key_kind* kind) {
  return guarded([&] {
    required(header_size, "the header size's result") = 0;
    required(kind, "the kind's result");
    if (const auto parsed = age::parse_header(host_text(start, size, "the header"))) {
      *header_size = parsed->size;
      *kind =
          age::needs_passphrase(parsed->header) ? GPUCRYPT_AGE_PASSPHRASE : GPUCRYPT_AGE_IDENTITIES;
    }
  });
}

gpucrypt_status gpucrypt_age_unlock(gpucrypt_age** file, const gpucrypt_age_keys* keys,
                                    const void* start, size_t size) {
  return guarded([&] {
    gpucrypt_age*& result = required(file, "the result") = nullptr;
    const age::KeySet& set = required(keys, "the set of keys");
    const auto parsed = age::parse_header(host_text(start, size, "the header"));
    if (!parsed) {
      fail(GPUCRYPT_ERROR_FORMAT, "{}",
           size == 0 ? "not an age file, or one cut short: it is empty"
                     : "the file was cut short in its header");
    }
    result = new gpucrypt_age{age::unlock_file(parsed->header, set), {}};
  });
}

void gpucrypt_age_free(gpucrypt_age* file) { delete file; }

gpucrypt_status gpucrypt_age_seal(const gpucrypt_age* file, uint64_t first, int last,
                                  const void* in, void* out, size_t size,
                                  const gpucrypt_order* order) {
  return guarded([&] {
    if (required(file, "the file").new_header.empty()) {
      fail(GPUCRYPT_ERROR_STATE, "an existing file cannot be changed: seal a new one");
    }
    age::seal_run(file->payload_key, run_of(first, last, in, out, size, order));
  });
}

gpucrypt_status gpucrypt_age_open(const gpucrypt_age* file, uint64_t first, int last,
                                  const void* in, void* out, size_t size, size_t* verified,
                                  const gpucrypt_order* order) {
  return guarded([&] {
    size_t& result = required(verified, "the verified size's result") = 0;
    age::open_run(required(file, "the file").payload_key, run_of(first, last, in, out, size, order),
                  result);
  });
}
