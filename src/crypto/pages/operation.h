// What is done to each page: sealing or opening under a key, or hashing.
#pragma once

#include <functional>

#include "src/algorithms/algorithm.h"
#include "src/crypto/pages/page_launch.h"
#include "src/crypto/pages/page_set.h"

namespace gpucrypt {

struct Page {
  Input in;
  Output out;
  Input nonce;
  Output tag;
  Input aad;
};

// Returns false for a wrong tag, and the output is then zeros.
using PageRunner = std::function<bool(const Page&)>;

class PageOperation {
 public:
  virtual ~PageOperation() = default;

  virtual const Algorithm& algorithm() const = 0;
  virtual const kernels::Kernel& kernel() const = 0;

  // How many bytes of a page one GPU thread has to do alone.
  virtual size_t serial_bytes(size_t page_size) const = 0;

  virtual void launch(PageLaunch& launch, PageJob job, const kernels::Pages& pages) const = 0;

  // For pages in host memory, on one thread, outside the router and the statistics.
  virtual PageRunner on_cpu(PageJob job) const = 0;

  // For pages anywhere, each as a blocking call of its own.
  virtual PageRunner one_by_one(PageJob job, const Order& order) const = 0;

  // The same algorithm under a fixed key, for known answers.
  virtual std::unique_ptr<PageOperation> sample() const = 0;
};

// Gives each page to `run`, and writes the verdicts. A page whose index is out of range is treated
// as the kernels treat it. Blocks.
PageErrors for_each_page(const PageSet& pages, const PageRunner& run, const Order& order = {});

}  // namespace gpucrypt
