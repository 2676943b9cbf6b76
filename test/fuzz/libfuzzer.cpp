// The targets under libFuzzer, for scripts/fuzz. GPUCRYPT_FUZZ_TARGET names one. Without it, this
// writes each target's seeds to corpus/NAME/ and prints the names.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "src/base/spans.h"
#include "test/fuzz/targets.h"

namespace {

using gpucrypt::fuzz::Target;

const Target* chosen = nullptr;

void write_seeds(const Target& target) {
  const auto folder = std::filesystem::path("corpus") / target.name;
  std::filesystem::create_directories(folder);
  for (size_t i = 0; i < target.seeds.size(); ++i) {
    std::ofstream(folder / ("seed-" + std::to_string(i)), std::ios::binary) << target.seeds[i];
  }
  std::cout << target.name << '\n';
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  const char* name = std::getenv("GPUCRYPT_FUZZ_TARGET");
  for (const Target& target : gpucrypt::fuzz::targets()) {
    if (name == nullptr) {
      write_seeds(target);
    } else if (std::string_view(name) == target.name) {
      chosen = &target;
    }
  }
  if (chosen != nullptr) return 0;
  if (name != nullptr) std::cerr << "no target is named " << name << '\n';
  std::exit(name == nullptr ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->parse(gpucrypt::as_text({data, size}));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
