#include "src/crypto/pages/page_stager.h"

#include "src/runtime/memory/copy.h"

namespace gpucrypt {
namespace {

using transfer::Slot;

kernels::Strided in_place(const PageArray& array) { return {array.extent.data, array.stride}; }

size_t packed_stride(const PageArray& array) { return round_up(array.size, kernels::unit_size); }

}  // namespace

kernels::Pages pages_in_place(const PageSet& pages) {
  return {.in = in_place(pages.in),
          .out = in_place(pages.out),
          .nonces = in_place(pages.nonces),
          .tags = in_place(pages.tags),
          .aad = in_place(pages.aad),
          .verdicts = pages.verdicts.extent.data,
          .index = pages.index_at(pages.index.extent.data),
          .size = pages.in.size,
          .aad_size = pages.aad.size,
          .count = static_cast<uint32_t>(pages.count),
          .bad_index = nullptr,
          .wrong_tags = nullptr};
}

size_t PageStager::room_for_page(const PageSet& pages, bool staged) {
  size_t room = 0;
  for (const PageArray* array : pages.arrays()) {
    if (array->extent.on_host() && (staged || !pages.is_bulk(*array)))
      room += packed_stride(*array);
  }
  return room + (staged && pages.index.exists() ? sizeof(int32_t) : 0);
}

bool PageStager::is_indexed(const PageArray& array) const {
  return pages_.index.exists() && &array == &pages_.plaintext();
}

bool PageStager::is_in_reach(const Slot& slot, const PageArray& array) const {
  if (!array.exists() || array.extent.place == Place::gpu) return true;
  if (array.extent.place == Place::ordinary || !slot.gpu().properties().can_map_host_memory) {
    return false;
  }
  // Only a kernel can follow an index without the host's help.
  return !slot.use().staged || !pages_.is_bulk(array) || is_indexed(array) ||
         slot.gpu().method().way_in(array.memory_kinds(), array.extent.size) ==
             transfer::Path::direct;
}

// Other arrays are packed row by row, which leaves their gaps alone and aligns each page.
bool PageStager::travels_whole(const PageArray& array) const {
  return !is_indexed(array) && array.stride == array.size &&
         (!pages_.is_bulk(array) || array.size % kernels::unit_size == 0);
}

// Empty if the index is out of range.
Output PageStager::row_for(const PageArray& array, size_t page) const {
  const uint64_t row = is_indexed(array) ? pages_.index_at(entries_.data()).row_of(page) : page;
  return row < array.rows() ? array[row] : Output{};
}

kernels::Strided PageStager::input(Slot& slot, const PageArray& array) {
  if (is_in_reach(slot, array)) return in_place(array);
  if (travels_whole(array)) return {const_cast<uint8_t*>(slot.input(array.extent)), array.stride};
  const size_t stride = packed_stride(array);
  const auto packed = slot.stage<uint8_t>(offset_ + pages_.count * stride);
  for (size_t i = 0; i < pages_.count; ++i) {
    const Output row = row_for(array, i);
    std::copy_n(row.data, row.size, packed.host + offset_ + i * stride);
  }
  return {packed.device + offset_, stride};
}

kernels::Strided PageStager::output(Slot& slot, const PageArray& array) {
  if (is_in_reach(slot, array)) return in_place(array);
  if (travels_whole(array)) return {slot.output(array.extent), array.stride};
  const size_t stride = packed_stride(array);
  const auto packed = slot.result<uint8_t>(offset_ + pages_.count * stride);
  packed_outputs_.push_back({&array, {packed.host + offset_, stride}});
  return {packed.device + offset_, stride};
}

// Where the host gathers or scatters, the kernel's index only says which pages are out of range.
kernels::PageIndex PageStager::index(Slot& slot) {
  if (!pages_.index.exists()) return {nullptr, 0, pages_.count};
  if (is_in_reach(slot, pages_.plaintext())) return pages_.index_at(input(slot, pages_.index).base);
  entries_ = fetch_bytes(pages_.index.extent, {.follow = true, .stream = slot.stream().handle()});
  const auto entries = slot.stage<int32_t>(pages_.count);
  for (size_t i = 0; i < pages_.count; ++i) {
    entries.host[i] = row_for(pages_.plaintext(), i).size != 0 ? static_cast<int32_t>(i) : -1;
  }
  return {entries.device, sizeof(int32_t), pages_.count};
}

kernels::Pages PageStager::stage(Slot& slot) {
  // The host is about to read pinned arrays that the stream may still be writing.
  if (slot.use().follow && !slot.gpu().properties().can_map_host_memory)
    slot.stream().synchronize();
  kernels::Pages staged = pages_in_place(pages_);
  staged.index = index(slot);
  const PageArray& in = pages_.in;
  if (in.extent.data == pages_.out.extent.data && (is_in_reach(slot, in) || travels_whole(in))) {
    const auto [from, to] = slot.through(in.extent, pages_.out.extent);
    staged.in.base = const_cast<uint8_t*>(from);
    staged.out.base = to;
  } else {
    staged.in = input(slot, in);
    staged.out = output(slot, pages_.out);
  }
  staged.nonces = input(slot, pages_.nonces);
  staged.aad = input(slot, pages_.aad);
  staged.tags = pages_.job == PageJob::seal ? output(slot, pages_.tags) : input(slot, pages_.tags);
  staged.verdicts = output(slot, pages_.verdicts).base;
  return staged;
}

void PageStager::deliver() const {
  for (const auto& [array, rows] : packed_outputs_) {
    for (size_t i = 0; i < pages_.count; ++i) {
      const Output row = row_for(*array, i);
      std::copy_n(rows.at(i), row.size, row.data);
    }
  }
}

}  // namespace gpucrypt
