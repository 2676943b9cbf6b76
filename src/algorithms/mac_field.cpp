#include "src/algorithms/mac_field.h"

#include <cstring>

#include "kernels/aead/field.h"
#include "kernels/aead/poly1305.h"
#include "src/algorithms/host_ghash.h"

namespace gpucrypt {
namespace {

using kernels::Element;
using kernels::Unit;
using kernels::unit_size;

template <class Field>
[[gnu::flatten]] Element sum(const Element& key, unsigned skip, std::span<const uint8_t> bytes) {
  Element total = {};
  const auto take = [&](unsigned offset, size_t size) {
    Unit unit = {};
    std::memcpy(reinterpret_cast<uint8_t*>(&unit) + offset, bytes.data(), size);
    total = Field::multiply_add(total, key, unit, offset == 0);
    bytes = bytes.subspan(size);
  };
  if (skip != 0 && !bytes.empty()) take(skip, std::min<size_t>(unit_size - skip, bytes.size()));
  while (bytes.size() >= unit_size) take(0, unit_size);
  if (!bytes.empty()) take(0, bytes.size());
  return Field::multiply(total, key);
}

template <class Field>
[[gnu::flatten]] Unit tag(const Element& key, const Unit& mask, const Element& total,
                          uint64_t aad_size, uint64_t size) {
  const Element lengths = Field::from_unit(Field::lengths(aad_size, size));
  return Field::tag(Field::add(total, Field::multiply(lengths, key)), mask);
}

// The linker may otherwise pick a copy of `Function` that was not unrolled.
template <auto Function, class... Arguments>
[[gnu::flatten]] Element unrolled(Arguments... arguments) {
  return Function(arguments...);
}

template <class Field>
constexpr MacField describe_field() {
  return {Field::from_unit,
          Field::add,
          unrolled<Field::multiply>,
          unrolled<kernels::power<Field>>,
          unrolled<kernels::fold<Field>>,
          sum<Field>,
          tag<Field>};
}

}  // namespace

constexpr MacField ghash_field = describe_field<HostGhash>();
constexpr MacField poly1305_field = describe_field<kernels::Poly1305>();

}  // namespace gpucrypt
