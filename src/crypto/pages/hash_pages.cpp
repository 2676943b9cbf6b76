#include "src/crypto/pages/hash_pages.h"

#include <algorithm>
#include <bit>

#include "src/crypto/hash/one_shot.h"
#include "src/crypto/hash/tree_hash.h"

namespace gpucrypt {

const kernels::Kernel& HashPages::kernel() const {
  const TreeHash* tree = algorithm_.hash->tree;
  return tree != nullptr ? tree->pages : *algorithm_.hash->function.rows;
}

size_t HashPages::threads_for(size_t page_size) const {
  const TreeHash* tree = algorithm_.hash->tree;
  if (tree == nullptr) return 1;
  return std::min<size_t>(std::bit_ceil(kernels::divide_up(page_size, tree->chunk_size)),
                          tree->pages.threads);
}

size_t HashPages::serial_bytes(size_t page_size) const {
  return page_size / threads_for(page_size);
}

void HashPages::launch(PageLaunch& launch, PageJob /*job*/, const kernels::Pages& pages) const {
  kernels::RowsParams params{};
  params.rows.count = pages.count;
  params.pages = pages;
  params.spec = HashSpec::digest(algorithm_).for_kernel();
  const size_t threads = pages.count * threads_for(pages.size);
  // The device balances the blocks as they end, and each loops if there are more than a grid holds.
  const size_t blocks = kernels::divide_up<size_t>(threads, kernel().threads);
  launch.launch(kernel(), std::min<size_t>(blocks, 1 << 20), params);
}

PageRunner HashPages::on_cpu(PageJob /*job*/) const {
  return [spec = HashSpec::digest(algorithm_),
          scratch = std::make_shared<OpenSslHash>()](const Page& page) {
    spec.run_on_cpu(page.in, page.out.data, *scratch);
    return true;
  };
}

PageRunner HashPages::one_by_one(PageJob /*job*/, const Order& order) const {
  return [this, order](const Page& page) {
    hash_message(algorithm_, page.in, page.out, order);
    return true;
  };
}

std::unique_ptr<PageOperation> HashPages::sample() const {
  return std::make_unique<HashPages>(algorithm_);
}

}  // namespace gpucrypt
