#pragma once

namespace gpucrypt {

// Has this process, and each forked child, write the reports of VERBOSE and STATS as it ends,
// and follow STATS_INTERVAL once it has work. Every front end calls this; only the first call
// counts.
void report_at_exit();

}  // namespace gpucrypt
