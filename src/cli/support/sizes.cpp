#include "src/cli/support/sizes.h"

#include "src/base/values.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

std::string rounded_size(uint64_t bytes) {
  constexpr const char* units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  size_t unit = 0;
  while (bytes >> (10 * unit) >= 1024) ++unit;
  const uint64_t scale = uint64_t{1} << (10 * unit);
  return text("{:.{}f} {}", static_cast<double>(bytes) / static_cast<double>(scale),
              bytes % scale == 0 ? 0 : 1, units[unit]);
}

uint64_t parse_size(std::string_view text) {
  if (const auto size = size_from_text(text)) return *size;
  fail("'{}' is not a size, such as 16, 4K, 8MiB or 1G", text);
}

}  // namespace gpucrypt::cli
