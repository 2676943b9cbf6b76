// The C API's headers and runs of chunks, which do no input or output.
#include "src/age/payload/runs.h"

#include "src/age/api/boundary.h"
#include "src/age/keys/envelope.h"

using namespace gpucrypt;
using age::guarded;
using age::host_text;
using age::required;

struct gpucrypt_age {
  age::Key payload_key;
  std::string new_header;  // empty for a file that was unlocked
};

namespace {

age::Run run_of(uint64_t first, int last, const void* in, void* out, size_t size,
                const gpucrypt_order* order) {
  return {first, last != 0, static_cast<const uint8_t*>(in), static_cast<uint8_t*>(out),
          size,  order};
}

}  // namespace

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
    const age::Header header = age::parse_whole_header(host_text(start, size, "the header")).header;
    result = new gpucrypt_age{age::payload_key(header, age::unlock_file(header, set)), {}};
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
