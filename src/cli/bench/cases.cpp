#include "src/cli/bench/cases.h"

#include <fnmatch.h>

#include <algorithm>

#include "src/base/cores.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"
#include "src/cli/support/sizes.h"
#include "src/cli/workload/evp_methods.h"

namespace gpucrypt::cli {
namespace {

using List = Selection::List;
using Algorithms = std::vector<const gpucrypt_algorithm*>;

constexpr size_t most_callers = 1024;
constexpr size_t most_fresh_calls = 1000;
constexpr uint64_t largest_size = uint64_t{1} << 40;
constexpr size_t largest_offset = 255;
constexpr size_t default_item_size = 4096;

const char* name_of(const char* name) { return name; }
const char* name_of(const Places& places) { return places.name; }

template <class Choices>
size_t index_among(const Choices& choices, const std::string& value, const char* what) {
  std::string names;
  for (size_t i = 0; i < choices.size(); ++i) {
    if (lower_case(trimmed(value)) == name_of(choices[i])) return i;
    names += (i == 0 ? "" : ", ") + std::string(name_of(choices[i]));
  }
  fail("'{}' is not {}: choose among {}", value, what, names);
}

uint64_t number_within(const std::string& value, uint64_t limit, const char* what) {
  const uint64_t number = parse_size(value);
  if (number == 0 || number > limit) {
    fail("'{}' is out of range: {} is from 1 to {}", value, what, limit);
  }
  return number;
}

Algorithms matching(const List& patterns, bool must_match) {
  Algorithms found;
  for (const std::string& typed : patterns) {
    const std::string pattern = lower_case(trimmed(typed));
    const size_t before = found.size();
    for (const gpucrypt_algorithm* each : all_algorithms()) {
      if (pattern == "all" || fnmatch(pattern.c_str(), each->name, 0) == 0) found.push_back(each);
    }
    if (found.size() == before && must_match) found.push_back(&algorithm_named(pattern));
  }
  return found;
}

Algorithms choose_algorithms(bool in_suite, const Selection& base, const Selection& given) {
  Algorithms chosen = matching(base.algorithms, false);
  if (given.algorithms.empty()) return chosen;
  Algorithms wanted = matching(given.algorithms, true);
  if (!in_suite) return wanted;
  std::erase_if(chosen,
                [&](auto* each) { return std::count(wanted.begin(), wanted.end(), each) == 0; });
  return chosen;
}

// Replaces each case by one for each value. No values leave the cases as they are.
template <class Assign>
void vary(std::vector<Case>& cases, const List& values, Assign assign) {
  if (values.empty()) return;
  std::vector<Case> varied;
  for (const Case& each : cases) {
    for (const std::string& value : values) assign(varied.emplace_back(each), value);
  }
  cases = std::move(varied);
}

// Refuses a bad value now, and not in every row.
std::string checked_setting(const char* name, const std::string& value) {
  const SettingOverride trial(name, value);
  return lower_case(trimmed(value));
}

bool has_asynchronous_call(const Case& item) {
  return item.front_end == FrontEnd::api && item.places.in != GPUCRYPT_ORDINARY &&
         (item.work.shape == Shape::call || item.work.is_batch());
}

}  // namespace

std::vector<Case> expand(const std::string& suite, const Selection& base, const Selection& given) {
  const auto values = [&](List Selection::*list) {
    return (given.*list).empty() ? base.*list : given.*list;
  };
  std::vector<Case> cases;
  for (const gpucrypt_algorithm* algorithm : choose_algorithms(!suite.empty(), base, given)) {
    Workload work{algorithm, GPUCRYPT_ENCRYPT, Shape::call, 0, default_item_size};
    if (work.has_sectors()) work.shape = Shape::batch;
    cases.push_back({suite, work, all_places[0], FrontEnd::api, "", "", "", 1, false});
  }

  vary(cases, values(&Selection::shapes), [](Case& each, const std::string& value) {
    each.work.shape = static_cast<Shape>(index_among(shape_names, value, "a shape"));
  });
  for (Case& each : cases) {
    Workload& work = each.work;  // unless told, take the direction that is parallel
    if (!work.is_batch() && is_serial(*work.algorithm, work.direction))
      work.direction = GPUCRYPT_DECRYPT;
  }
  vary(cases, values(&Selection::directions), [](Case& each, const std::string& value) {
    const size_t index = index_among(std::array{"decrypt", "encrypt"}, value, "a direction");
    each.work.direction = static_cast<gpucrypt_direction>(index);
  });
  vary(cases, values(&Selection::places), [](Case& each, const std::string& value) {
    each.places = all_places[index_among(all_places, value, "a place")];
  });
  vary(cases, values(&Selection::sizes), [](Case& each, const std::string& value) {
    each.work.size = number_within(value, largest_size, "a size");
  });
  vary(cases, values(&Selection::item_sizes), [](Case& each, const std::string& value) {
    each.work.item = number_within(value, largest_size, "a size");
  });
  vary(cases, values(&Selection::front_ends), [](Case& each, const std::string& value) {
    each.front_end = static_cast<FrontEnd>(index_among(front_end_names, value, "a front end"));
  });
  vary(cases, values(&Selection::routes),
       [](Case& each, const std::string& value) { each.route = checked_setting("ROUTE", value); });
  vary(cases, values(&Selection::transfers), [](Case& each, const std::string& value) {
    each.transfer = checked_setting("TRANSFER", value);
  });
  vary(cases, values(&Selection::staging_threads), [](Case& each, const std::string& value) {
    each.staging_threads = checked_setting("THREADS", value);
  });
  vary(cases, values(&Selection::callers), [](Case& each, const std::string& value) {
    each.callers = lower_case(value) == "all"
                       ? core_count()
                       : number_within(value, most_callers, "the number of callers");
  });
  vary(cases, values(&Selection::data), [](Case& each, const std::string& value) {
    each.fixed_data = index_among(std::array{"random", "fixed"}, value, "a kind of data") == 1;
  });
  vary(cases, values(&Selection::offsets), [](Case& each, const std::string& value) {
    each.offset = parse_size(value);
    if (each.offset > largest_offset)
      fail("'{}' is out of range: an offset is from 0 to {}", value, largest_offset);
  });
  vary(cases, values(&Selection::calls), [](Case& each, const std::string& value) {
    each.is_asynchronous =
        index_among(std::array{"blocking", "async"}, value, "a kind of call") == 1;
  });
  vary(cases, values(&Selection::fresh_calls), [](Case& each, const std::string& value) {
    each.fresh_calls = number_within(value, most_fresh_calls, "the number of fresh calls");
  });

  for (Case& each : cases) {
    Workload& work = each.work;
    work = make_workload(*work.algorithm, work.direction, work.shape, work.size, work.item);
  }
  std::erase_if(cases, [&](const Case& each) {
    // A suite leaves out a front end that this OpenSSL lacks; one that was asked for fails, saying
    // so.
    if (each.front_end == FrontEnd::engine && given.front_ends.empty() &&
        !evp_offers(*each.work.algorithm, FrontEnd::engine))
      return true;
    if (each.is_asynchronous && !has_asynchronous_call(each)) return true;
    if (each.fresh_calls != 0 && (each.work.is_hash() || each.places.out != GPUCRYPT_ORDINARY))
      return true;
    return !each.work.is_possible() || (each.work.is_pages() && each.front_end != FrontEnd::api) ||
           (each.front_end == FrontEnd::engine && !each.places.on_host());
  });
  return cases;
}

}  // namespace gpucrypt::cli
