// The kernel that hashes a row with each thread: a batch, or the next part of one stream.
#pragma once

#include "kernels/hashes/message_reader.h"

namespace gpucrypt::kernels {

template <class Hash>
class HashRows {
  using State = typename Hash::State;
  using Block = typename Hash::Block;
  static constexpr unsigned block_size = block_size_of<Hash>;
  static constexpr unsigned step_blocks = divide_up(100U, block_size);
  static constexpr unsigned step_size = step_blocks * block_size;
  using Reader = RowReader<step_size>;

 public:
  using Params = RowsParams;
  // One warp, so that a small batch spreads over the SMs, and a long row holds up few others.
  static constexpr unsigned threads = warp_size;
  static constexpr unsigned blocks_per_sm = State::count > 16 ? 12 : 16;
  static constexpr unsigned shared_bytes = Reader::shared_bytes + Hash::stack_words * 4 * threads;

  GPUCRYPT_FN static void run(const RowsParams& params) {
    const RowSpec& spec = params.spec;
    for (uint32_t first = block_index() * threads; first < params.rows.count;
         first += block_count() * threads) {
      const unsigned rows = smaller(params.rows.count - first, threads);
      const bool busy = thread_index() < rows;
      const Message row = busy ? row_at(params, first + thread_index()) : Message{};
      State state = absorb_row(spec, row, busy);
      if (spec.ending == Ending::hmac && busy) state = outer_hash(spec, state);
      if (params.pages.count == 0) {
        write(state, rows, spec.output_size, params.out + uint64_t{first} * spec.output_size);
      } else if (busy) {
        write_page(state, spec.output_size, params.pages, first + thread_index());
      }
    }
    clear_shared_memory<HashRows>();
  }

 private:
  GPUCRYPT_FN static Message row_at(const RowsParams& params, uint32_t i) {
    if (const Pages& pages = params.pages; pages.count != 0) {
      const uint64_t row = pages.index.row_of(i);
      return row < pages.index.rows ? Message{pages.in.at(row), pages.size} : Message{};
    }
    const Rows& rows = params.rows;
    if (rows.messages != nullptr) return rows.messages[i];
    if (rows.offsets == nullptr) return {rows.base + i * rows.row_size, rows.row_size};
    return {rows.base + (rows.offsets[i] - rows.first_offset),
            rows.offsets[i + 1] - rows.offsets[i]};
  }

  GPUCRYPT_FN static uint32_t* own_stack() {
    return reinterpret_cast<uint32_t*>(shared_memory() + Reader::shared_bytes) + thread_index();
  }

  GPUCRYPT_FN static uint32_t largest_in_warp(uint32_t value) {
    GPUCRYPT_UNROLL
    for (unsigned distance = 1; distance < warp_size; distance *= 2) {
      const uint32_t other = shuffle(value, lane_index() ^ distance);
      value = other > value ? other : value;
    }
    return value;
  }

  // Lanes that have finished go on loading for the others.
  GPUCRYPT_FN static State absorb_row(const RowSpec& spec, Message rest, bool busy) {
    const bool ends = spec.ending != Ending::none;
    const uint64_t padded = padded_blocks<Hash>(spec.absorbed, rest.size);
    const uint32_t own_blocks = !busy ? 0 : ends ? padded : rest.size / block_size;
    const uint32_t warp_blocks = largest_in_warp(own_blocks);
    const uint32_t marked_block = rest.size / block_size;
    const unsigned marked_byte = rest.size % step_size;

    State state = load_state<Hash>(spec.start);
    if (Hash::least_padding == 0 && padded == 0) state = load_state<Hash>(spec.ended);
    Position position = {spec.absorbed, spec.absorbed + rest.size, false, own_stack()};
    Reader reader(shared_memory());
    fetch_step(reader, rest);
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = 0; i < warp_blocks; ++i, position.offset += block_size) {
      if (i % step_blocks == 0) reader.await();
      if (i == marked_block) reader.set_byte(marked_byte, Hash::marker);
      Block block = reader.template read<Hash>(i % step_blocks * block_size);
      if ((i + 1) % step_blocks == 0) fetch_step(reader, rest);
      position.last = ends && i + 1 == own_blocks;
      if (i < own_blocks) Hash::absorb(state, block, position);
    }
    reader.await();
    return state;
  }

  GPUCRYPT_FN static void fetch_step(Reader& reader, Message& rest) {
    reader.fetch(rest.in, rest.size);
    const unsigned taken = smaller<uint64_t>(rest.size, step_size);
    rest = {rest.in + taken, rest.size - taken};
  }

  // Every digest and its padding fit one block.
  GPUCRYPT_FN static State outer_hash(const RowSpec& spec, const State& inner) {
    constexpr unsigned most_words = smaller(State::count, max_digest_size / 4);
    const unsigned words = spec.output_size / 4;
    Block block{};
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i <= most_words; ++i) {
      if (i == words) block[i] = reorder<Hash>(Hash::marker);
      if (i < most_words && i < words) block[i] = inner[i];
    }
    State state = load_state<Hash>(spec.outer);
    Hash::absorb(state, block, {block_size, block_size + spec.output_size, true, own_stack()});
    return state;
  }

  GPUCRYPT_FN static void write_page(const State& state, unsigned size, const Pages& pages,
                                     uint32_t page) {
    const bool in_range = pages.index.row_of(page) < pages.index.rows;
    GPUCRYPT_UNROLL
    for (unsigned first = 0; first < smaller(State::count, max_digest_size / 4); first += 4) {
      if (4 * first >= size) break;
      Unit unit = {};
      GPUCRYPT_UNROLL
      for (unsigned i = 0; i < 4; ++i) {
        if (first + i < State::count && in_range) unit.w[i] = reorder<Hash>(state[first + i]);
      }
      store_unit(pages.out.at(page) + 4 * first, unit, smaller(size - 4 * first, unit_size));
    }
    pages.report(page, in_range, true);
  }

  // The warp's outputs are adjacent, so they leave as whole units.
  GPUCRYPT_FN static void write(const State& state, unsigned rows, unsigned size, uint8_t* out) {
    auto* own = reinterpret_cast<uint32_t*>(shared_memory() + thread_index() * size);
    GPUCRYPT_UNROLL
    for (unsigned i = 0; i < State::count; ++i) {
      if (thread_index() < rows && 4 * i < size) own[i] = reorder<Hash>(state[i]);
    }
    sync_warp();
    GPUCRYPT_NO_UNROLL
    for (unsigned at = thread_index() * unit_size; at < rows * size; at += threads * unit_size) {
      store_unit(out + at, *reinterpret_cast<const Unit*>(shared_memory() + at),
                 smaller(rows * size - at, unit_size));
    }
  }
};

}  // namespace gpucrypt::kernels
