// Our parsers, as targets for the seeded test and for libFuzzer.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpucrypt::fuzz {

struct Target {
  const char* name;
  // Returns whether the parser took the input. A refusal with a fit message is no fault. Any other
  // exception is one, as is std::logic_error for a result that breaks a rule.
  bool (*parse)(std::string_view input);
  // Inputs that it takes.
  std::vector<std::string> seeds;
};

std::span<const Target> targets();

}  // namespace gpucrypt::fuzz
