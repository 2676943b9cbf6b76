#include "src/crypto/pages/operation.h"

#include "src/runtime/memory/copy.h"

namespace gpucrypt {

PageErrors for_each_page(const PageSet& pages, const PageRunner& run, const Order& order) {
  const SecretBytes entries = fetch_bytes(pages.index.extent, order);
  const kernels::PageIndex index = pages.index_at(entries.empty() ? nullptr : entries.data());
  const bool opening = pages.job == PageJob::open;
  PageErrors errors;
  for (size_t i = 0; i < pages.count; ++i) {
    const uint64_t row = index.row_of(i);
    uint8_t verdict = 0;
    if (row >= index.rows) {
      errors.bad_index = true;
      if (!opening) clear_bytes(pages.out[i], order);
      if (!opening) clear_bytes(pages.tags[i], order);
    } else if (run({pages.in[opening ? i : row], pages.out[opening ? row : i], pages.nonces[i],
                    pages.tags[i], pages.aad[i]})) {
      verdict = 1;
    } else {
      ++errors.wrong_tags;
    }
    if (pages.verdicts.exists()) copy_bytes({&verdict, 1}, pages.verdicts[i], order);
  }
  return errors;
}

}  // namespace gpucrypt
