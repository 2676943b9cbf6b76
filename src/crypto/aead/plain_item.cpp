#include "src/crypto/aead/plain_item.h"

#include <algorithm>

#include "src/crypto/batch/check.h"

namespace gpucrypt {

std::optional<Item> as_plain_item(const Algorithm& algorithm, Direction direction,
                                  const gpucrypt_aead_item& given) {
  check_sizes_of(algorithm, given);
  Locator locator;
  const Input in = locator.input(given.in, given.size, "the input");
  if (in.place != Place::ordinary) return std::nullopt;
  const Output out = locator.output(given.out, given.size, "the output");
  const Item item = {.key = locator.input(given.key, given.key_size, "the key"),
                     .nonce = locator.input(given.nonce, given.nonce_size, "the nonce"),
                     .aad = locator.input(given.aad, given.aad_size, "the AAD"),
                     .in = in,
                     .out = out,
                     .tag = locator.output(given.tag, given.tag_size, "the tag")};
  const Input itself = array_of(std::span(&given, 1));
  const Input written_tag = direction == Direction::encrypt ? Input(item.tag) : Input();
  const auto is_plain = [&](const Input& read) {
    return read.place == Place::ordinary && !overlap(read, out) && !overlap(read, written_tag);
  };
  const bool is_right =
      std::ranges::all_of(std::array{item.key, item.nonce, item.aad, itself}, is_plain) &&
      out.place == Place::ordinary && item.tag.place == Place::ordinary &&
      !overlap_partly(in, out) && !overlap(item.tag, out) && !overlap(written_tag, in);
  return is_right ? std::optional(item) : std::nullopt;
}

}  // namespace gpucrypt
