#include "src/openssl/signature/job_waiter.h"

#include <cerrno>
#include <thread>
#include <unordered_set>

#include "src/base/process.h"

namespace gpucrypt {
namespace {

// Its address is what a wait context knows our descriptor by.
constexpr char descriptor_key = 0;

// Those that this process made. Guarded by inherited_state_lock().
std::unordered_set<JobWaiter*>* waiters = nullptr;

void free_waiter(ASYNC_WAIT_CTX* /*context*/, const void* /*key*/, int /*descriptor*/,
                 void* waiter) {
  delete static_cast<JobWaiter*>(waiter);
}

}  // namespace

JobWaiter::JobWaiter(ASYNC_WAIT_CTX* context)
    : context_(context), generation_(fork_generation()), descriptor_(WakeDescriptor::obtain()) {}

JobWaiter::~JobWaiter() {
  const NoCancellation uncancelled;
  for (const Request& request : requests_) withdraw(request);
  const std::lock_guard lock(inherited_state_lock());
  if (waiters != nullptr) waiters->erase(this);
}

ASYNC_WAIT_CTX* JobWaiter::current_context() {
  ASYNC_JOB* job = ASYNC_get_current_job();
  return job == nullptr ? nullptr : ASYNC_get_wait_ctx(job);
}

JobWaiter* JobWaiter::of(ASYNC_WAIT_CTX* context) {
  int descriptor = -1;
  void* known = nullptr;
  ASYNC_WAIT_CTX_get_fd(context, &descriptor_key, &descriptor, &known);
  if (auto* waiter = static_cast<JobWaiter*>(known)) {
    // A child may share the descriptor with its parent.
    return waiter->generation_ == fork_generation() ? waiter : nullptr;
  }
  std::unique_ptr<JobWaiter> fresh(new JobWaiter(context));
  if (fresh->descriptor_ == nullptr) return nullptr;
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, wake_jobs_in_child);
  {
    const std::lock_guard lock(inherited_state_lock());
    if (waiters == nullptr) waiters = new std::unordered_set<JobWaiter*>;
    waiters->insert(fresh.get());
  }
  if (ASYNC_WAIT_CTX_set_wait_fd(context, &descriptor_key, fresh->descriptor_->number(),
                                 fresh.get(), free_waiter) != 1) {
    throw std::bad_alloc();
  }
  return fresh.release();
}

JobWaiter::Ticket JobWaiter::submit(SignatureRoute& route,
                                    const std::shared_ptr<const SigningKey>& key,
                                    const EncodedMessage& message) {
  ASYNC_callback_fn callback = nullptr;
  void* argument = nullptr;
  if (ASYNC_WAIT_CTX_get_callback(context_, &callback, &argument) == 1)
    ASYNC_WAIT_CTX_set_status(context_, ASYNC_STATUS_OK);

  std::list<Request> added(1);
  const auto ticket = added.begin();
  ticket->queued =
      route.submit(key, message.input, message.randomness, [this, ticket, callback, argument] {
        descriptor_->count_up();
        ticket->was_announced = true;
        if (callback != nullptr) callback(argument);
      });
  const std::lock_guard lock(inherited_state_lock());
  requests_.splice(requests_.end(), added);
  return ticket;
}

void JobWaiter::finish(Ticket ticket, uint8_t* signature) {
  // At least once, since a program learns of a new descriptor only from a pause.
  ASYNC_pause_job();
  while (!ticket->queued->is_done()) {
    // The job was resumed early, or is under ASYNC_block_pause() and cannot pause at all.
    std::this_thread::yield();
    ASYNC_pause_job();
  }
  const NoCancellation uncancelled;
  const std::shared_ptr<QueuedSignature> queued = ticket->queued;
  withdraw(*ticket);
  {
    const std::lock_guard lock(inherited_state_lock());
    requests_.erase(ticket);
  }
  queued->take(signature);
}

void JobWaiter::withdraw(const Request& request) const {
  request.queued->cancel();
  if (request.was_announced) descriptor_->count_down();
}

// The queue's threads stay behind in the parent, so the child's paused jobs may all go on.
void JobWaiter::wake_jobs_in_child() {
  if (waiters == nullptr) return;
  const int cause = errno;
  for (JobWaiter* waiter : *waiters) {
    for (Request& request : waiter->requests_) {
      waiter->descriptor_->part_from_parent();
      waiter->descriptor_->count_up();
      request.was_announced = true;
    }
  }
  waiters->clear();
  errno = cause;
}

}  // namespace gpucrypt
