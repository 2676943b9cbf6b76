// Names of unfinished files, which a signal handler can remove.
#pragma once

#include <list>
#include <string>

#include "src/base/blocked_signals.h"

namespace gpucrypt::age {

// While one lives, this thread takes no signal, and abandon_temporary_names() waits. Throws once
// that has been called.
class Uninterrupted {
 public:
  Uninterrupted();
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted();

 private:
  BlockedSignals blocked_;
};

// A random hidden name in a folder. The file that has it when this ends is removed, unless this
// process is a forked child. Make it, and its file, while Uninterrupted.
class TemporaryName {
 public:
  explicit TemporaryName(int folder);
  TemporaryName(const TemporaryName&) = delete;
  TemporaryName& operator=(const TemporaryName&) = delete;
  ~TemporaryName();

  const char* get() const { return entry_->name.c_str(); }

  struct Entry {
    int folder;
    std::string name;
  };

 private:
  std::list<Entry>::iterator entry_;
  unsigned generation_;
};

// Removes the files that have such names, and lets no more be made. Safe in a signal handler.
void abandon_temporary_names() noexcept;

}  // namespace gpucrypt::age
