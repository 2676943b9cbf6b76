// Many CBC messages of whole blocks under one key, encrypted side by side.
#pragma once

#include "src/core/buffers.h"
#include "src/core/cipher/key.h"
#include "src/core/per_item.h"

namespace gpucrypt {

// Reads the caller's array in place, and must not outlive the call.
class CbcBatch {
 public:
  struct Item {
    Iv iv;
    Input in;
    Output out;
  };

  CbcBatch(const CipherKey& key, std::span<const gpucrypt_cbc_item> items)
      : key_(key), items_(items) {}

  // Each item must pass this, in order, before anything else is called. An IV in GPU memory is
  // fetched now, on the stream that `order()` gives.
  template <class GetOrder>
  void check(size_t index, const GetOrder& order) {
    if (index != places_.count()) return;
    if (const Input iv = check_from(index); iv.size != 0)
      hold(index, iv, iv.on_host() ? Order{} : blocking(order()));
  }

  void encrypt(const Order& order) const;

  const CipherKey& key() const { return key_; }
  const Footprint& footprint() const { return footprint_; }
  size_t count() const { return items_.size(); }
  size_t payload() const { return payload_; }
  Item operator[](size_t index) const;

 private:
  struct Places {
    uint8_t in;
    uint8_t out;
    bool holds_iv;
    bool operator==(const Places&) const = default;
  };

  // Returns the IV if it has to be held.
  Input check_from(size_t index);
  size_t pass_like_items(size_t model, Place iv, Place in, Place out);
  void hold(size_t index, const Input& iv, const Order& order);

  const CipherKey& key_;
  std::span<const gpucrypt_cbc_item> items_;
  PerItem<Places> places_;
  std::vector<Iv> held_ivs_;
  Footprint footprint_;
  size_t payload_ = 0;
  size_t longest_ = 0;
  Locator ivs_;
  Locator inputs_;
  Locator outputs_;
};

}  // namespace gpucrypt
