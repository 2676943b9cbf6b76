#pragma once

#include <cstddef>
#include <functional>

namespace gpucrypt {

// Runs `job(0)` here, and `job(1)` up to `job(size - 1)` on such shared worker threads as come free
// before it returns. So the job must share its work out as it goes. It must not throw.
// Workers start when first needed, and sleep when idle.
void run_on_threads(unsigned size, const std::function<void(unsigned)>& job);

// Runs `task(0)` to `task(tasks - 1)` on up to `threads` threads, of which this is one. After an
// exception no more tasks begin, and it is thrown here.
void parallel_for(size_t tasks, unsigned threads, const std::function<void(size_t)>& task);

// The same with a worker thread for each task, while this thread only waits. Throws if there cannot
// be so many threads. Tasks may wait for each other only if nothing else is using the workers.
void run_on_workers(unsigned tasks, const std::function<void(size_t)>& task);

// Starts `job` on a worker thread, and returns. The job must not throw. This throws if there can be
// no thread.
void run_in_background(std::function<void()> job);

}  // namespace gpucrypt
