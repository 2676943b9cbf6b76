// libFuzzer target for the header parser; scripts/fuzz builds and runs it.
#include <gpucrypt_age.h>

#include <cstdlib>

#include "src/base/spans.h"
#include "src/age/header.h"
#include "src/base/error.h"

namespace gpucrypt::age {
namespace {

void require(bool holds) {
  if (!holds) std::abort();
}

void check_accepted(std::string_view text, const ParsedHeader& parsed) {
  // The MAC is checked on the text written again, so that must be the very text that was read.
  require(format_header(parsed.header) == text.substr(0, parsed.size));
  require(parsed.header.stanzas.size() <= GPUCRYPT_AGE_MAX_KEYS);
  // However a header arrives, each beginning of it asks for more.
  for (const size_t cut :
       {parsed.size - 1, static_cast<uint8_t>(text.back()) * parsed.size / 256}) {
    require(!parse_header(text.substr(0, cut)));
  }
}

void try_text(std::string_view text) {
  std::optional<ParsedHeader> parsed;
  try {
    parsed = parse_header(text);
  } catch (const Error& error) {
    require(error.status() == GPUCRYPT_ERROR_FORMAT);
    // The message goes to a terminal.
    for (const char c : std::string_view(error.what())) require(c >= ' ' && c <= '~');
  }
  if (parsed) check_accepted(text, *parsed);
}

}  // namespace
}  // namespace gpucrypt::age

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  gpucrypt::age::try_text(gpucrypt::as_text({data, size}));
  return 0;
}
