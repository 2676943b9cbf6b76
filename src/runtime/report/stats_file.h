// Appending the statistics to the STATS file.
#pragma once

namespace gpucrypt {

// Starts, retimes or stops the thread that appends a line every STATS_INTERVAL. Call it when the
// settings may have changed. A forked child starts its own thread at its first operation, so one
// that only runs another program never has it.
void follow_stats_interval() noexcept;

// The line with which a process ends. No other follows it.
void append_last_statistics();

}  // namespace gpucrypt
