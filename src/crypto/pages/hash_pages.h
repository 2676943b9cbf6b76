#pragma once

#include "src/crypto/pages/operation.h"

namespace gpucrypt {

class HashPages final : public PageOperation {
 public:
  explicit HashPages(const Algorithm& algorithm) : algorithm_(algorithm) {}

  const Algorithm& algorithm() const override { return algorithm_; }
  const kernels::Kernel& kernel() const override;
  size_t serial_bytes(size_t page_size) const override;
  void launch(PageLaunch& launch, PageJob job, const kernels::Pages& pages) const override;
  PageRunner on_cpu(PageJob job) const override;
  PageRunner one_by_one(PageJob job, const Order& order) const override;
  std::unique_ptr<PageOperation> sample() const override;

 private:
  size_t threads_for(size_t page_size) const;

  const Algorithm& algorithm_;
};

}  // namespace gpucrypt
