#include "src/crypto/aead/message_key.h"

#include <bit>

#include "src/crypto/aead/openssl_aead.h"
#include "src/crypto/cipher/cpu_cipher.h"
#include "src/transfer/grid.h"

namespace gpucrypt {
namespace {

using kernels::Element;
using kernels::Unit;
using kernels::unit_size;

constexpr uint8_t zeros[unit_size] = {};

// Below this, setting up OpenSSL's GHASH costs more than it saves.
constexpr size_t worth_gmac = 256;

}  // namespace

MessageKey::MessageKey(const Algorithm& algorithm, Bytes key, Bytes nonce)
    : algorithm_(&algorithm), cipher_key_(*algorithm.keystream, Direction::encrypt, key) {
  const auto keystream = [this](const Unit& counter, std::span<Unit> out) {
    std::fill(out.begin(), out.end(), Unit{});
    auto* bytes = reinterpret_cast<uint8_t*>(out.data());
    apply_keystream(counter, 0, {bytes, out.size_bytes()}, bytes);
  };
  algorithm.aead->derive(nonce, keystream, secrets_);
}

Element MessageKey::shifted(const Element& total, uint64_t units) const {
  return units == 0 ? total : field().multiply(total, field().power(field_key(), units));
}

Unit MessageKey::counter_at(uint64_t position) const {
  return algorithm_->aead->add_to_counter(secrets_.first_counter, 1 + position / block_size());
}

void MessageKey::apply_keystream(const Unit& counter, unsigned skip, Bytes in, uint8_t* out) const {
  CpuCipher::make(cipher_key_, {std::bit_cast<Iv>(counter), skip})
      ->crypt(in.data(), out, in.size());
}

// OpenSSL's GHASH is reached by giving the text as AAD under the same key. Taking away the tag of
// an empty message and the lengths leaves the total.
Element MessageKey::total_by_gmac(unsigned skip, Bytes text) const {
  const Bytes nonce = {zeros, usual_nonce_size};
  OpenSslAead gmac(*algorithm_);
  gmac.start(Direction::encrypt, cipher_key_.bytes(), nonce);
  const Secret<Unit> of_nothing = gmac.take_tag();
  gmac.start(Direction::encrypt, {}, nonce);
  gmac.feed({zeros, skip}, nullptr);
  gmac.feed(text, nullptr);
  const Secret<Unit> of_text = gmac.take_tag();
  return field().from_unit(
      field().tag(field_key(), of_text ^ of_nothing, {}, skip + text.size(), 0));
}

Element MessageKey::total_of(uint64_t position, Bytes text) const {
  const unsigned skip = position % unit_size;
  if (algorithm_->aead->has_gmac && text.size() >= worth_gmac) return total_by_gmac(skip, text);
  return field().multiply(field().sum(field_key(), skip, text), field_key());
}

Element MessageKey::crypt(Direction direction, uint64_t position, Bytes in, uint8_t* out) const {
  const Element total = direction == Direction::decrypt ? total_of(position, in) : Element{};
  const Unit counter = counter_at(position);
  const size_t head = std::min<uint64_t>(
      in.size(), algorithm_->aead->blocks_before_wrap(counter) * block_size() - skip_at(position));
  apply_keystream(counter, skip_at(position), in.first(head), out);
  if (head < in.size())
    apply_keystream(counter_at(position + head), 0, in.subspan(head), out + head);
  return direction == Direction::decrypt ? total : total_of(position, {out, in.size()});
}

void MessageKey::prepare_for_devices() {
  if (powers_ != nullptr) return;
  cipher_key_.expanded();
  const auto made = std::make_shared<Secret<kernels::KeyPowers>>();
  // Made from halves, the products need not wait for each other.
  const auto fill = [this](std::span<Element> powers, const Element& base) {
    powers[0] = base;
    for (size_t i = 1; i < powers.size(); ++i)
      powers[i] = field().multiply(powers[i / 2], powers[(i - 1) / 2]);
  };
  const unsigned warps = algorithm_->aead_kernels->bulk->threads / kernels::warp_size;
  fill(made->lanes, field_key());
  made->warps[0] = field().power(field_key(), 0);
  fill({made->warps + 1, warps}, made->lanes[kernels::warp_size - 1]);
  powers_ = made;
}

const kernels::Kernel& MessageKey::kernel_for(const kernels::Span& span) const {
  const kernels::Aead& aead = *algorithm_->aead_kernels;
  return is_aligned(span) ? *aead.bulk : *aead.misaligned_bulk;
}

MessageKey::Shares MessageKey::plan_shares(const transfer::Slot& slot, const kernels::Span& span,
                                           bool over_bus) const {
  const kernels::Kernel& kernel = kernel_for(span);
  const size_t size = span.size;
  // Each thread of a team ends with a slow product, so a call's only launch is quickest in small
  // teams. Staged chunks each keep to a few blocks, which are costly to set up.
  const transfer::Grid grid =
      slot.use().alone || !over_bus || slot.crosses_bus_twice()
          ? teams_for(slot, kernel, threads_at_once(slot, size, block_size()))
          : transfer::Grid{blocks_for(slot, kernel, kernels::units_in(size) / 4),
                           slot.variant_of(kernel).threads};
  const uint32_t units = kernels::units_in(span.skip + size);
  const uint32_t length = round_up(kernels::divide_up(units, grid.blocks), kernels::share_step);
  const uint32_t count = kernels::divide_up(units, length);
  return {&kernel, count, length, units - (count - 1) * length, grid.team};
}

MessageKey::Shares MessageKey::one_share(const transfer::Slot& slot,
                                         const kernels::Span& span) const {
  const kernels::Kernel& kernel = kernel_for(span);
  const uint32_t units = kernels::units_in(span.skip + span.size);
  return {&kernel, 1, units, units, slot.variant_of(kernel).threads};
}

void MessageKey::launch(transfer::Slot& slot, Direction direction, uint64_t position,
                        const kernels::Span& span, const Shares& shares, Element* sums) const {
  Secret<kernels::AeadBulkParams> params;
  cipher_key_.expanded().load(slot, params.key);
  params.counter = counter_at(position);
  params.span = span;
  params.share = shares.length;
  params.team = shares.team;
  params.direction = direction;
  params.sums = sums;
  params.powers = *powers_;
  slot.launch(*shares.kernel, shares.count, params);
}

Element MessageKey::total_of(const Shares& shares, const Element* sums) const {
  const uint32_t last = shares.count - 1;
  const Element others = field().fold(field_key(), sums, last, shares.length, shares.last_length);
  return field().multiply(field().add(others, sums[last]), field_key());
}

}  // namespace gpucrypt
