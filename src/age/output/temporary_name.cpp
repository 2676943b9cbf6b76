#include "src/age/output/temporary_name.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

#include "src/age/io/io_error.h"
#include "src/base/process.h"

namespace gpucrypt::age {
namespace {

// A handler can take no lock. It closes the registry, and reads it once no thread is inside.
struct Registry {
  const unsigned generation = fork_generation();
  std::atomic<bool> closed = false;
  std::atomic<unsigned> inside = 0;
  std::mutex lock;
  std::list<TemporaryName::Entry> names;
};

// Nor can it make a registry.
std::atomic<Registry*> latest_registry = nullptr;

Registry& registry() { return *(latest_registry = &per_process<Registry>()); }

}  // namespace

Uninterrupted::Uninterrupted() {
  ++registry().inside;
  if (!registry().closed) return;
  --registry().inside;
  fail(GPUCRYPT_ERROR_STATE, "the process has abandoned its outputs");
}

Uninterrupted::~Uninterrupted() { --registry().inside; }

TemporaryName::TemporaryName(int folder) : generation_(fork_generation()) {
  uint64_t unique = 0;
  if (getentropy(&unique, sizeof unique) != 0) fail_io("getentropy");
  Registry& all = registry();
  const std::lock_guard lock(all.lock);
  entry_ = all.names.insert(all.names.end(), {folder, text(".gpucrypt-{:016x}", unique)});
}

TemporaryName::~TemporaryName() {
  if (generation_ != fork_generation()) return;
  attempt([this] {
    const Uninterrupted uninterrupted;
    unlinkat(entry_->folder, get(), 0);
    const std::lock_guard lock(registry().lock);
    registry().names.erase(entry_);
  });
}

void abandon_temporary_names() noexcept {
  Registry* all = latest_registry;
  if (all == nullptr || all->generation != fork_generation()) return;
  all->closed = true;
  while (all->inside != 0) poll(nullptr, 0, 1);
  for (const TemporaryName::Entry& entry : all->names)
    unlinkat(entry.folder, entry.name.c_str(), 0);
}

}  // namespace gpucrypt::age
