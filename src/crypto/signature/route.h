// Decides where one signature is made: by OpenSSL on this thread, on several threads, or on the
// GPU.
#pragma once

#include "src/crypto/signature/openssl_scope.h"
#include "src/crypto/signature/queued_signature.h"
#include "src/runtime/settings/cpu_reason.h"

namespace gpucrypt {

// A caller that pauses, such as an OpenSSL job, leaves its thread free for other requests.
enum class Waiting { blocks, pauses };

// It owns nothing, so it may lie on the stack of a job that is never resumed. Call one of
// run_here(), sign() and submit(), once. Each counts the operation.
class SignatureRoute {
 public:
  // Throws a bad setting's error, or that a device is needed and missing.
  SignatureRoute(const SigningKey& key, Waiting waiting);

  // Whether the caller may use run_here(), and save itself encoding the message.
  bool stays_here() const { return choice_ == Choice::here; }

  // Whether the caller may use submit().
  bool on_gpu() const { return choice_ == Choice::gpu; }

  // `body` has OpenSSL sign, and does not pause. Its result is returned.
  template <class Body>
  auto run_here(Body&& body) {
    const CpuOperation operation(*this);
    const OpenSslScope scope;
    return body();
  }

  // Does any route, and blocks.
  void sign(const std::shared_ptr<const SigningKey>& key, std::span<const uint8_t> input,
            std::span<const uint8_t> randomness, uint8_t* signature);

  // Returns at once. The arguments are QueuedSignature's.
  std::shared_ptr<QueuedSignature> submit(std::shared_ptr<const SigningKey> key,
                                          std::span<const uint8_t> input,
                                          std::span<const uint8_t> randomness,
                                          std::function<void()> notify);

 private:
  enum class Choice { here, threads, gpu };

  // Counts and times a signature on the CPU.
  class CpuOperation {
   public:
    explicit CpuOperation(const SignatureRoute& route);
    CpuOperation(const CpuOperation&) = delete;
    CpuOperation& operator=(const CpuOperation&) = delete;
    ~CpuOperation();

   private:
    const SignatureRoute& route_;
    double start_;
  };

  void choose_by_load(Waiting waiting);
  void use_threads_if_quicker();

  const SigningKey& key_;
  const bool is_nested_;
  Choice choice_ = Choice::here;
  Reason reason_ = Reason::light_load;
  unsigned threads_ = 1;
};

}  // namespace gpucrypt
