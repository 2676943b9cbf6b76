#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "kernels/platform/kernel.h"
#include "src/base/error.h"
#include "src/device/inspector.h"

namespace gpucrypt::device {

class Fault : public Error {
 public:
  enum class Kind {
    broken,         // the device is not to be used again
    out_of_memory,  // may pass
    unsuited,       // only this call cannot be done
    exiting,        // the process is ending, which is nobody's fault
  };

  Fault(Kind kind, const std::string& cause)
      : Fault(kind, kind == Kind::out_of_memory ? GPUCRYPT_ERROR_MEMORY : GPUCRYPT_ERROR_DEVICE,
              cause) {}
  Fault(Kind kind, gpucrypt_status status, const std::string& cause)
      : Error(status, cause), kind_(kind) {}

  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

inline Fault reset_fault() { return {Fault::Kind::broken, "the program has reset the device"}; }

inline Error capture_refusal() {
  return {GPUCRYPT_ERROR_ARGUMENT, "the stream is capturing a graph, which cannot hold this call"};
}

// Marks a point in a stream. One that was never recorded is done.
class Event {
 public:
  virtual ~Event() = default;

  // Both throw if the work before the mark failed.
  virtual void wait() = 0;
  virtual bool is_done() = 0;

  // Both events are timed and done.
  virtual double milliseconds_since(const Event& earlier) const = 0;
};

struct Launch {
  const kernels::Kernel& kernel;
  unsigned blocks;
  const void* params;              // copied at once
  std::span<uint8_t> output = {};  // what FAULT=corrupt spoils
  bool is_checked_later = false;   // whether a later kernel is meant to notice that
};

// Runs operations in order, later.
class Stream {
 public:
  explicit Stream(const Inspector& inspector);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream() = default;

  // Between any two places. Either buffer may span several allocations, as one that is only partly
  // pinned does.
  void copy(void* to, const void* from, size_t size);

  // Of pinned or GPU memory.
  void zero(void* memory, size_t size);
  void launch(const Launch& launch);
  void record(Event& event);
  void wait_for(const Event& event);

  // Blocks the host until all that was enqueued is done.
  void synchronize();

  // What gpucrypt_order calls this stream.
  virtual void* handle() = 0;

  // Unlike a handle, this is never given to a later stream.
  virtual uint64_t id() = 0;

  // Whether operations go into a graph, to be run at each replay. Such a stream takes only launches
  // and wipes.
  virtual bool is_capturing() const = 0;

  // The graph holds `owned` until it has been destroyed and its last replay is done.
  virtual void give_to_graph(std::shared_ptr<void> owned) = 0;

  unsigned number() const { return number_; }

 private:
  virtual void do_copy(void* to, const void* from, size_t size) = 0;
  virtual void do_zero(void* memory, size_t size) = 0;
  virtual void do_launch(const Launch& launch) = 0;
  virtual void do_record(Event& event) = 0;
  virtual void do_wait_for(const Event& event) = 0;
  virtual void do_synchronize() = 0;

  template <class... Arguments>
  void trace(Format<Arguments...> format, const Arguments&... arguments) const;

  const Inspector& inspector_;
  unsigned number_;
};

// Sends a line for each stream operation to `sink`; null stops that.
using TraceSink = void (*)(const std::string& line);
void trace_streams(TraceSink sink);

}  // namespace gpucrypt::device
