// Many messages of one size under one key, in one launch.
//
// A team of 1 to 32 lanes takes a page, so that a warp shares the fixed costs of small pages. Where
// there are too few pages to fill the device, each is cut into pieces, and a warp takes a piece.
//
// A scheme is an AEAD as a team runs it, a type with:
//   Field, rows, threads, blocks_per_sm, shared_bytes
//   Scheme(key, resident, team), finish()   called by the whole block
//   start(nonce)                            begins a page
//   step()                                  Horner's rule, with the factor k^team
//   make(tile, pads)                        a tile's keystream
//   Element weight(n)                       k^(n + 1), for n below the team's size
//   Element power(n)                        k^n, where the team is a warp
//   Unit mask()                             what hides the tag
#pragma once

#include "kernels/aead/ending.h"
#include "kernels/aead/page_tiles.h"
#include "kernels/modes/warps.h"

namespace gpucrypt::kernels {

// The counter block of 12 bytes of nonce and then zeros, from any address.
GPUCRYPT_FN Unit load_page_nonce(const uint8_t* from) {
  if (reinterpret_cast<uintptr_t>(from) % sizeof(uint32_t) != 0) return load_bytes(from, 0, 12);
  const auto* words = reinterpret_cast<const uint32_t*>(from);
  return {{words[0], words[1], words[2], 0}};
}

template <class Scheme, Alignment Data>
class AeadPages {
 public:
  using Params = AeadPagesParams;
  static constexpr unsigned threads = Scheme::threads;
  static constexpr unsigned blocks_per_sm = Scheme::blocks_per_sm;
  static constexpr unsigned shared_bytes = Scheme::shared_bytes;

  GPUCRYPT_FN static void run(const Params& params) {
    // Apart from the scheme, which points to it, so that it can live in registers.
    const DeviceKey key = {params.key->schedule, params.tables};
    Scheme scheme(key, *params.key, params.team);
    const Pages& pages = params.pages;
    const unsigned teams = warp_size / params.team;
    const uint32_t tasks = divide_up(pages.count, teams) * params.pieces;
    uint32_t wrong_tags = 0;
    GPUCRYPT_NO_UNROLL
    for (uint32_t task = interleaved_warp(); task < tasks;
         task += block_count() * (threads / warp_size)) {
      const uint32_t wanted = task / params.pieces * teams + lane_index() / params.team;
      Element sum = do_piece(params, scheme, find(params, wanted), task % params.pieces);
      if (params.pieces > 1 && !join_pieces(params, task, sum)) continue;
      const Unit tag = Field::tag(sum, scheme.mask());
      // Finding the page again saves the main loop registers.
      const Page page = find(params, keep_in_register(wanted));
      if (page.exists && !end_page(params, page, tag) && rank(params) == 0) ++wrong_tags;
    }
    count_wrong_tags(pages, wrong_tags);
    scheme.finish();
  }

 private:
  using Field = typename Scheme::Field;

  struct Page {
    uint32_t number;
    bool exists;
    bool in_range;
    const uint8_t* in;
    uint8_t* out;
  };

  GPUCRYPT_FN static unsigned rank(const Params& params) {
    return lane_index() & (params.team - 1);
  }

  // A team with no page, or with no row for it, keeps step with its warp on harmless input.
  GPUCRYPT_FN static Page find(const Params& params, uint32_t wanted) {
    const Pages& pages = params.pages;
    const uint32_t number = smaller(wanted, pages.count - 1);
    const uint64_t row = pages.index.row_of(number);
    const bool sealing = params.direction == Direction::encrypt;
    Page page = {number, wanted == number, row < pages.index.rows, nullptr, nullptr};
    page.in = sealing ? pages.out.at(number) : pages.in.at(number);
    if (page.in_range && sealing) page.in = pages.in.at(row);
    if (page.in_range && page.exists) page.out = pages.out.at(sealing ? number : row);
    return page;
  }

  // The AAD's last unit goes to the team's last lane, so that the data's units simply follow.
  GPUCRYPT_FN static Element sum_aad(const Params& params, const Scheme& scheme, uint32_t page) {
    const uint64_t size = params.pages.aad_size;
    const auto units = static_cast<int>(units_in(size));
    const auto team = static_cast<int>(params.team);
    Element sum = {};
    GPUCRYPT_NO_UNROLL
    for (int row = -(-units & (team - 1)); row < units; row += team) {
      const int unit = row + static_cast<int>(rank(params));
      const unsigned length = unit < 0 ? 0 : Units::within(unit, size);
      const uint8_t* from = params.pages.aad.at(page) + int64_t{unit} * unit_size;
      const Element next = scheme.step()(sum, load_unit(from, length), true);
      if (length != 0) sum = next;
    }
    return sum;
  }

  // Gives each lane what the piece adds to its page's tag. The lengths are the page's last unit.
  GPUCRYPT_FN static Element do_piece(const Params& params, Scheme& scheme, const Page& page,
                                      uint32_t piece) {
    const Pages& pages = params.pages;
    const unsigned team = params.team;
    const uint32_t units = units_in(pages.size);
    Range range = {piece * params.piece, smaller((piece + 1) * params.piece, units)};
    PageTiles<Scheme::rows, Data> tiles(page.in, page.out, pages.size, params.aligned, team,
                                        range.end);
    scheme.start(load_page_nonce(pages.nonces.at(page.number)));
    Element sum = piece == 0 ? sum_aad(params, scheme, page.number) : Element{};
    sum = crypt_tiles(tiles, range, team, params.direction, scheme, scheme.step(), sum);
    if (range.end == units) {
      const Element next = scheme.step()(sum, Field::lengths(pages.aad_size, pages.size), true);
      if (rank(params) == (units & (team - 1))) sum = next;
      ++range.end;
    }
    const unsigned after = (range.end - 1 - rank(params)) & (team - 1);
    sum = add_lanes<Field>(Field::multiply(sum, scheme.weight(after)), team);
    return range.end > units ? sum : Field::multiply(sum, scheme.power(units + 1 - range.end));
  }

  // Only the warp that is last in a page goes on, with the page's sum. It clears the workspace.
  GPUCRYPT_FN static bool join_pieces(const Params& params, uint32_t task, Element& sum) {
    PieceSum* pieces = params.workspace + (task - task % params.pieces);
    if (lane_index() == 0) params.workspace[task].sum = sum;
    if (!is_last_done(&pieces->done, params.pieces)) return false;
    sum = {};
    GPUCRYPT_NO_UNROLL
    for (uint32_t i = lane_index(); i < params.pieces; i += warp_size) {
      sum = Field::add(sum, pieces[i].sum);
      pieces[i] = {};
    }
    sum = add_lanes<Field>(sum);
    return true;
  }

  // Returns false for a wrong tag.
  GPUCRYPT_FN static bool end_page(const Params& params, const Page& page, const Unit& tag) {
    const Pages& pages = params.pages;
    uint8_t* own_tag = pages.tags.at(page.number);
    const bool sealing = params.direction == Direction::encrypt;
    const bool right = sealing || !page.in_range || is_zero(tag ^ load_unit(own_tag));
    if (rank(params) == 0) {
      if (sealing) store_unit(own_tag, page.in_range ? tag : Unit{});
      pages.report(page.number, page.in_range, right);
    }
    if (!right || (sealing && !page.in_range)) {
      clear_units(sealing ? pages.out.at(page.number) : page.out, pages.size, rank(params),
                  params.team);
    }
    return right;
  }

  // Once for each warp, since the count may be across the bus.
  GPUCRYPT_FN static void count_wrong_tags(const Pages& pages, uint32_t count) {
    GPUCRYPT_NO_UNROLL
    for (unsigned bit = 1; bit < warp_size; bit *= 2) count += shuffle(count, lane_index() ^ bit);
    if (lane_index() == 0 && count != 0 && pages.wrong_tags != nullptr) {
      atomic_add(pages.wrong_tags, count);
    }
  }
};

}  // namespace gpucrypt::kernels
