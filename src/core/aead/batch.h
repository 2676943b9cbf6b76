// Whole messages, one or many, as the C API gives them.
#pragma once

#include "src/core/aead/item.h"
#include "src/core/per_item.h"

namespace gpucrypt {

// AAD up to this size has no say in how a batch travels.
inline constexpr size_t small_aad = 4 * kib;

// It must not outlive the call.
class Batch {
 public:
  Batch(const Algorithm& algorithm, Direction direction, std::span<const gpucrypt_aead_item> items);

  // Each item must pass this, in order, before anything else is called.
  void check(size_t index) {
    if (index == places_.count()) check_from(index);
  }

  // All the buffers that are not copied at once.
  const Footprint& buffers() const { return buffers_; }

  // `verdicts` is empty, or has a byte for each item. Returns how many were rejected, which an
  // asynchronous call cannot know and gives as 0.
  size_t run(const Output& verdicts, const Order& order) const;

  const Algorithm& algorithm() const { return algorithm_; }
  Direction direction() const { return direction_; }
  size_t count() const { return items_.size(); }
  std::span<const gpucrypt_aead_item> given() const { return items_; }
  size_t payload() const { return payload_; }
  size_t longest() const { return longest_; }

  // Whether the items differ only in their addresses and in the size of their data.
  bool is_uniform() const { return places_.are_equal() && !sizes_differ_; }

  Item operator[](size_t index) const {
    const gpucrypt_aead_item& item = items_[index];
    const Places& places = places_[index];
    return {
        input(item.key, item.key_size, places[0]), input(item.nonce, item.nonce_size, places[1]),
        input(item.aad, item.aad_size, places[2]), input(item.in, item.size, places[3]),
        output(item.out, item.size, places[4]),    output(item.tag, item.tag_size, places[5])};
  }

 private:
  using Places = std::array<uint8_t, 6>;

  Input input(const void* data, size_t size, uint8_t place) const {
    return {static_cast<const uint8_t*>(data), size, static_cast<Place>(place), buffers_.gpu};
  }
  Output output(void* data, size_t size, uint8_t place) const {
    return {static_cast<uint8_t*>(data), size, static_cast<Place>(place), buffers_.gpu};
  }

  void check_from(size_t index);
  Places check_in_full(size_t index);
  size_t pass_like_items(size_t model, const Places& places);
  void enqueue(const Output& verdicts, const Order& order) const;
  void run_blocking(const Output& verdicts, const Order& order) const;

  const Algorithm& algorithm_;
  Direction direction_;
  std::span<const gpucrypt_aead_item> items_;
  PerItem<Places> places_;
  bool sizes_differ_ = false;
  Footprint buffers_;
  Footprint bulk_;
  size_t payload_ = 0;
  size_t longest_ = 0;

  // Items with more host memory than a slot should hold. They are run alone, in chunks.
  size_t largest_staged_;
  std::vector<uint32_t> oversized_;

  // One for each kind of buffer, since those of a kind tend to lie together.
  Locator keys_;
  Locator nonces_;
  Locator aads_;
  Locator inputs_;
  Locator outputs_;
  Locator tags_;
};

}  // namespace gpucrypt
