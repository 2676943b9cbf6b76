// Keys and signatures through EVP, for comparing the provider with OpenSSL alone.
#pragma once

#include <optional>

#include "src/base/owned.h"
#include "test/openssl/library.h"
#include "test/support/signature_queue.h"

namespace gpucrypt::test {

using Key = Owned<EVP_PKEY>;
using KeyContext = Owned<EVP_PKEY_CTX>;

// As `openssl pkeyutl -pkeyopt` takes them.
using Options = std::vector<std::pair<const char*, std::string>>;

// Two library contexts, of which `ours` offers every family of signatures and nothing else.
class Signing : public testing::Test {
 protected:
  void TearDown() override { wait_for_the_queue(); }

  const With settings{{"SIGNATURES", "ALL"}, {"CIPHERS", "NONE"}, {"DIGESTS", "NONE"}};
  const Library alone{false};
  const Library ours{true};
};

KeyContext context_for(const Library& library, const Key& key);
KeyContext context_for(const Library& library, const std::string& type);

// False if one is refused.
bool set_options(EVP_PKEY_CTX* context, const Options& options);

// Null if that fails.
Key generate(const Library& library, const std::string& type, const Options& options = {});

// As a key file would be written and read.
Data private_der(const Key& key);
Key read_key(const Library& library, const Data& der);
Key public_part(const Library& library, const Key& key);

// One RSA-2048 key for all tests, since making one takes a while.
const Data& rsa_der();

// A signature, or the reasons on the error queue.
struct Outcome {
  // Calls `sign(out, &size)` with that much room.
  static Outcome of(size_t room, const std::function<int(uint8_t*, size_t*)>& sign);

  bool operator==(const Outcome&) const = default;

  std::optional<Data> signature;
  std::string errors;
};

void PrintTo(const Outcome& outcome, std::ostream* out);  // NOLINT(readability-identifier-naming)

// By EVP_PKEY_sign() and EVP_DigestSign(). With no `room`, there is as much as the key needs.
Outcome sign_digest(const Library& library, const Key& key, const Options& options,
                    const Data& digest, size_t room = 0);
Outcome sign_message(const Library& library, const Key& key, const char* hash,
                     const Options& options, const Data& message, size_t room = 0);

testing::AssertionResult verifies(const Library& library, const Key& key, const char* hash,
                                  const Options& options, const Data& message,
                                  const Outcome& outcome);

}  // namespace gpucrypt::test
