#include "src/crypto/pages/page_set.h"

#include "kernels/platform/span.h"
#include "src/algorithms/aead_mode.h"

namespace gpucrypt {
namespace {

// In the order of PageSet::arrays().
constexpr std::array array_names = {"the input", "the output",   "the nonces", "the tags",
                                    "the AAD",   "the verdicts", "the index"};

PageArray locate(Locator& locator, const void* base, size_t size, size_t stride, size_t rows,
                 const char* what) {
  if (size == 0) return {};
  if (stride == 0) stride = size;
  size_t extent = 0;
  if (__builtin_mul_overflow(rows - 1, stride, &extent) ||
      __builtin_add_overflow(extent, size, &extent)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "{} passes the end of memory", what);
  }
  return {locator.output(const_cast<void*>(base), extent, what), size, stride};
}

// Arrays with one stride may take turns, as the fields of records do.
bool collide(const PageArray& a, const PageArray& b) {
  if (!overlap(a.extent, b.extent)) return false;
  if (a.extent.data > b.extent.data) return collide(b, a);
  const size_t offset = (b.extent.data - a.extent.data) % a.stride;
  const bool in_step = a.stride == b.stride || b.rows() == 1;
  return !in_step || offset < a.size || offset + b.size > a.stride;
}

void check_apart(const PageSet& pages) {
  const auto arrays = pages.arrays();
  const bool in_place = pages.job != PageJob::digest && !pages.index.exists() &&
                        pages.in.extent.data == pages.out.extent.data &&
                        pages.in.extent.size == pages.out.extent.size;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const PageArray* written = arrays[i];
    if (written != &pages.out && written != &pages.verdicts &&
        (written != &pages.tags || pages.job != PageJob::seal)) {
      continue;
    }
    if (written->stride < written->size && written->rows() > 1) {
      fail(GPUCRYPT_ERROR_ARGUMENT,
           "the rows of {} overlap: each has {} bytes, but the stride is {}", array_names[i],
           written->size, written->stride);
    }
    for (size_t j = 0; j < arrays.size(); ++j) {
      if (j == i || (in_place && written == &pages.out && arrays[j] == &pages.in)) continue;
      if (collide(*written, *arrays[j])) {
        fail(GPUCRYPT_ERROR_ARGUMENT, "{} and {} overlap", array_names[i], array_names[j]);
      }
    }
  }
}

void check_sizes(const gpucrypt_pages& given) {
  if (given.count > most_pages) {
    fail(GPUCRYPT_ERROR_LENGTH, "a call takes at most {} pages, not {}", most_pages, given.count);
  }
  if (given.page_size == 0 || std::max(given.page_size, given.aad_size) > kernels::max_span_size) {
    fail(GPUCRYPT_ERROR_LENGTH, "a page has 1 byte to {}, and no more AAD; these have {} and {}",
         size_text(kernels::max_span_size), given.page_size, given.aad_size);
  }
  if (given.index == nullptr) return;
  if (given.index_size != sizeof(int32_t) && given.index_size != sizeof(int64_t)) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "an index has entries of 4 or 8 bytes, not {}", given.index_size);
  }
  if (address_of(given.index) % given.index_size != 0) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the index is not aligned to its entries");
  }
  if (given.index_rows == 0) fail(GPUCRYPT_ERROR_ARGUMENT, "the index has no rows to pick from");
}

}  // namespace

PageSet PageSet::check(const gpucrypt_pages& given, PageJob job, size_t digest_size) {
  check_sizes(given);
  const size_t count = given.count;
  const bool indexed = given.index != nullptr;
  const bool opening = job == PageJob::open;
  const size_t aead = job != PageJob::digest ? 1 : 0;
  Locator locator;
  size_t named = 0;
  const auto next = [&](const void* base, size_t size, size_t stride, size_t rows) {
    return locate(locator, base, size, stride, rows, array_names[named++]);
  };
  const PageSet pages = {job,
                         count,
                         next(given.in, given.page_size, given.in_stride,
                              indexed && !opening ? given.index_rows : count),
                         next(given.out, aead != 0 ? given.page_size : digest_size,
                              given.out_stride, indexed && opening ? given.index_rows : count),
                         next(given.nonces, aead * usual_nonce_size, given.nonce_stride, count),
                         next(given.tags, aead * full_tag_size, given.tag_stride, count),
                         next(given.aad, aead * given.aad_size, given.aad_stride, count),
                         next(given.verdicts, given.verdicts != nullptr ? 1 : 0, 0, count),
                         next(given.index, indexed ? given.index_size : 0, 0, count)};
  check_apart(pages);
  return pages;
}

MemoryKinds PageSet::bulk() const {
  MemoryKinds kinds;
  for (const PageArray* array : arrays()) {
    if (is_bulk(*array)) kinds.misaligned_pinned |= array->memory_kinds().misaligned_pinned;
    if (is_bulk(*array) || !array->extent.on_host()) kinds.add(array->extent);
  }
  return kinds;
}

MemoryKinds PageSet::buffers() const {
  MemoryKinds kinds;
  for (const PageArray* array : arrays()) {
    const bool may_be_copied = array == &nonces || array == &aad || array == &index;
    if (!may_be_copied || array->extent.place != Place::ordinary) kinds.add(array->extent);
  }
  return kinds;
}

MemoryKinds PageSet::copied() const {
  MemoryKinds kinds;
  for (const PageArray* array : {&nonces, &aad, &index}) {
    if (array->extent.place == Place::ordinary) kinds.add(array->extent);
  }
  return kinds;
}

PageSet PageSet::slice(size_t first, size_t pages) const {
  const auto cut = [&](const PageArray& array) {
    return index.exists() && &array == &plaintext() ? array : array.slice(first, pages);
  };
  return {job,       pages,    cut(in),       cut(out),  cut(nonces),
          cut(tags), cut(aad), cut(verdicts), cut(index)};
}

}  // namespace gpucrypt
