#pragma once

#include "src/crypto/aead/key_object.h"
#include "src/crypto/pages/operation.h"

namespace gpucrypt {

class AeadPages final : public PageOperation {
 public:
  AeadPages(const Algorithm& algorithm, Bytes secret) : key_(algorithm, secret) {}

  const Algorithm& algorithm() const override { return key_.algorithm(); }
  const kernels::Kernel& kernel() const override { return *algorithm().aead_kernels->pages; }
  size_t serial_bytes(size_t /*page_size*/) const override { return 0; }
  void launch(PageLaunch& launch, PageJob job, const kernels::Pages& pages) const override;
  PageRunner on_cpu(PageJob job) const override;
  PageRunner one_by_one(PageJob job, const Order& order) const override;
  std::unique_ptr<PageOperation> sample() const override;

 private:
  AeadKey key_;
};

}  // namespace gpucrypt
