// Pausing an OpenSSL job (ASYNC_JOB) until the queue has made its signature.
//
// A job whose connection closes is never resumed, and its stack is never unwound. So a waiter and
// its requests belong to the job's ASYNC_WAIT_CTX, and end when that is freed.
#pragma once

#include <openssl/async.h>

#include <list>

#include "src/crypto/signature/route.h"
#include "src/openssl/signature/wake_descriptor.h"

namespace gpucrypt {

class JobWaiter {
 public:
  struct Request {
    std::shared_ptr<QueuedSignature> queued;
    bool was_announced = false;  // the descriptor counts it
  };
  using Ticket = std::list<Request>::iterator;

  JobWaiter(const JobWaiter&) = delete;
  JobWaiter& operator=(const JobWaiter&) = delete;
  ~JobWaiter();

  // The running job's wait context, or null outside a job.
  static ASYNC_WAIT_CTX* current_context();

  // The context's waiter, made at first use. Null if there can be none, as when the process has run
  // out of descriptors.
  static JobWaiter* of(ASYNC_WAIT_CTX* context);

  Ticket submit(SignatureRoute& route, const std::shared_ptr<const SigningKey>& key,
                const EncodedMessage& message);

  // Pauses until the request is done. Then writes the signature, or throws why there is none.
  void finish(Ticket ticket, uint8_t* signature);

 private:
  explicit JobWaiter(ASYNC_WAIT_CTX* context);

  static void wake_jobs_in_child();

  // After this the request is neither announced nor counted.
  void withdraw(const Request& request) const;

  ASYNC_WAIT_CTX* const context_;
  const unsigned generation_;
  const std::shared_ptr<WakeDescriptor> descriptor_;

  // More than one only if jobs share the context. It changes under inherited_state_lock().
  std::list<Request> requests_;
};

}  // namespace gpucrypt
