#include "src/runtime/report/trace.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "src/base/process.h"
#include "src/runtime/report/json.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt {
namespace {

class TraceFile {
 public:
  void add_line(const std::string& line) {
    const std::lock_guard lock(lock_);
    if (open_if_changed(O_APPEND)) write_all(file_, line + "\n");
  }

  // Each event replaces the closing bracket, so the file is whole JSON at all times.
  void add_event(const std::string& event) {
    constexpr std::string_view end = "\n]\n";
    const std::lock_guard lock(lock_);
    if (!open_if_changed(O_TRUNC)) return;
    const bool first = lseek(file_, -static_cast<off_t>(end.size()), SEEK_CUR) < 0;
    write_all(file_, text("{}{}{}", first ? "[\n" : ",\n", event, end));
  }

 private:
  bool open_if_changed(int flags) {
    const std::string& wanted = settings().trace;
    if (wanted == path_) return file_ >= 0;
    const NoCancellation uncancelled;
    if (file_ >= 0) close(file_);
    path_ = wanted;
    file_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (file_ < 0 && !settings().quiet) {
      print_line(
          text("cannot write the TRACE file {}: {}", in_quotes(path_), std::strerror(errno)));
    }
    return file_ >= 0;
  }

  std::mutex lock_;
  std::string path_;
  int file_ = -1;
};

// One span in the Trace Event Format. Times are in milliseconds.
std::string timeline_event(const char* name, int device, unsigned stream, double start,
                           double length) {
  return one_line({{"name", name},
                   {"ph", "X"},
                   {"pid", device},
                   {"tid", stream},
                   {"ts", 1000 * start},
                   {"dur", 1000 * length}});
}

void trace_line(const std::string& line) {
  if (settings().trace != "-") return per_process<TraceFile>().add_line(line);
  if (!settings().quiet) print_line(line);
}

}  // namespace

bool wants_timeline() { return std::string_view(settings().trace).ends_with(".json"); }

void apply_trace_setting() {
  device::trace_streams(settings().trace.empty() || wants_timeline() ? nullptr : trace_line);
}

void add_to_timeline(int device, const transfer::ChunkTimes& times) {
  double start = times.start;
  for (const auto& [name, length] : {std::pair{"upload", times.upload},
                                     {times.kernel, times.compute},
                                     {"download", times.download}}) {
    if (length > 0) {
      per_process<TraceFile>().add_event(timeline_event(name, device, times.stream, start, length));
    }
    start += length;
  }
}

}  // namespace gpucrypt
