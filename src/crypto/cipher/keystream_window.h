// Keystream that the GPU makes ahead of a run of small calls, which are then only an XOR.
#pragma once

#include "src/crypto/cipher/key.h"
#include "src/runtime/settings/settings.h"
#include "src/transfer/resources.h"

namespace gpucrypt {

class KeystreamWindow {
 public:
  // A window inherited through fork() is the parent's, pinned memory and all, and is left alone.
  struct Dropper {
    void operator()(KeystreamWindow* window) const noexcept;
  };
  using Handle = std::unique_ptr<KeystreamWindow, Dropper>;

  // `key` must outlive the window.
  KeystreamWindow(std::shared_ptr<transfer::Resources> resources, const CipherKey& key,
                  const Position& start);

  // Returns how many bytes it did. After fewer than `size` it is of no more use: it has no memory,
  // its device has failed, or the settings or the process have changed.
  size_t apply(const uint8_t* in, uint8_t* out, size_t size);

 private:
  // One is consumed while the device fills the other.
  struct Half {
    transfer::SlotHandle slot;
    size_t room = 0;
    const uint8_t* keystream = nullptr;
  };

  bool is_ours() const;
  bool turn();
  bool fill(Half& half);

  std::shared_ptr<transfer::Resources> resources_;
  transfer::Gpu* gpu_ = nullptr;
  const CipherKey& key_;
  const Settings* settings_ = &settings();
  unsigned generation_;
  Position ahead_;
  size_t wanted_;
  Half current_;
  Half next_;
  size_t consumed_;
  size_t available_ = 0;
};

}  // namespace gpucrypt
