#include "src/openssl/signature/job_waiter.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <thread>
#include <unordered_set>

#include "src/base/process.h"

namespace gpucrypt {
namespace {

// Its address is what a wait context knows our descriptor by.
constexpr char descriptor_key = 0;

// Those that this process made. Guarded by inherited_state_lock().
std::unordered_set<JobWaiter*>* waiters = nullptr;

int new_descriptor(unsigned count) {
  return eventfd(count, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
}

void free_waiter(ASYNC_WAIT_CTX* /*context*/, const void* /*key*/, int /*descriptor*/,
                 void* waiter) {
  delete static_cast<JobWaiter*>(waiter);
}

}  // namespace

JobWaiter::JobWaiter(ASYNC_WAIT_CTX* context)
    : context_(context), generation_(fork_generation()), descriptor_(new_descriptor(0)) {}

JobWaiter::~JobWaiter() {
  const NoCancellation uncancelled;
  for (const Request& request : requests_) request.queued->cancel();
  {
    const std::lock_guard lock(inherited_state_lock());
    if (waiters != nullptr) waiters->erase(this);
  }
  if (descriptor_ >= 0) close(descriptor_);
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
  if (fresh->descriptor_ < 0) return nullptr;
  [[maybe_unused]] static const int watching = pthread_atfork(nullptr, nullptr, wake_jobs_in_child);
  {
    const std::lock_guard lock(inherited_state_lock());
    if (waiters == nullptr) waiters = new std::unordered_set<JobWaiter*>;
    waiters->insert(fresh.get());
  }
  if (ASYNC_WAIT_CTX_set_wait_fd(context, &descriptor_key, fresh->descriptor_, fresh.get(),
                                 free_waiter) != 1) {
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
  ticket->queued = route.submit(key, message.input, message.randomness,
                                [ticket, descriptor = descriptor_, callback, argument] {
                                  ticket->was_announced = eventfd_write(descriptor, 1) == 0;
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
  queued->cancel();
  eventfd_t one = 0;
  if (ticket->was_announced) eventfd_read(descriptor_, &one);
  {
    const std::lock_guard lock(inherited_state_lock());
    requests_.erase(ticket);
  }
  queued->take(signature);
}

// The queue's threads stay behind in the parent, so the child's paused jobs may all go on.
void JobWaiter::wake_jobs_in_child() {
  if (waiters == nullptr) return;
  const int cause = errno;
  for (JobWaiter* waiter : *waiters) {
    if (!waiter->requests_.empty()) waiter->take_own_descriptor();
  }
  waiters->clear();
  errno = cause;
}

// Under the number that the program knows. Reading the shared one would take the parent's wake-up.
void JobWaiter::take_own_descriptor() {
  close(descriptor_);
  const int fresh = new_descriptor(requests_.size());
  if (fresh != descriptor_) {
    descriptor_ = dup3(fresh, descriptor_, O_CLOEXEC);
    close(fresh);
  }
  for (Request& request : requests_) request.was_announced = true;
}

}  // namespace gpucrypt
