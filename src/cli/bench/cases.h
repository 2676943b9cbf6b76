#pragma once

#include <string>
#include <vector>

#include "src/cli/workload/workload.h"

namespace gpucrypt::cli {

// One row. An empty setting is left as it is.
struct Case {
  std::string suite;
  Workload work;
  Places places;
  FrontEnd front_end;
  std::string route;
  std::string transfer;
  std::string staging_threads;
  unsigned callers;  // threads that each do the work, on buffers of their own
  bool fixed_data;
  size_t offset = 0;  // of the input and the output, from aligned addresses
  bool is_asynchronous = false;
  unsigned fresh_calls = 0;  // into untouched pages, before the calls that are timed
};

// Lists of values as they are typed. Every combination that the library has a call for is a case.
struct Selection {
  using List = std::vector<std::string>;
  List algorithms{};  // names, or patterns such as "aes-*-ctr"
  List directions{};
  List shapes{};
  List sizes{};
  List item_sizes{};
  List places{};
  List front_ends{};
  List routes{};
  List transfers{};
  List staging_threads{};
  List callers{};
  List data{};
  List offsets{};
  List calls{};
  List fresh_calls{};
};

// The cases of `base`, with each list that `given` has in place of its own. In a suite, though,
// the algorithms given only choose among the suite's.
std::vector<Case> expand(const std::string& suite, const Selection& base, const Selection& given);

}  // namespace gpucrypt::cli
