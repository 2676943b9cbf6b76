#include "src/age/payload/chunk_cipher.h"

#include "src/crypto/aead/batch_work.h"
#include "src/crypto/aead/known_answer.h"
#include "src/transfer/grid.h"

namespace gpucrypt::age {
namespace {

// A warp's share of a chunk. Many slots run side by side, so one need not fill the device.
constexpr uint32_t piece_units = 8 * kib / kernels::unit_size;
constexpr size_t pieces_per_chunk = chunk_size / kernels::unit_size / piece_units;
static_assert(piece_units % kernels::share_step == 0);

Item item_of(const Key& key, const Nonce& nonce, const uint8_t* in, uint8_t* out, size_t size,
             const uint8_t* tag) {
  return {{key.data(), key.size()},
          {nonce.data(), nonce.size()},
          {},
          {in, size},
          {out, size},
          {const_cast<uint8_t*>(tag), tag_size}};
}

}  // namespace

bool open_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* sealed, uint8_t* plain) {
  const size_t size = run.size_of(index);
  return run_on_openssl(cipher, Direction::decrypt,
                        item_of(key, run.nonce(index), sealed, plain, size, sealed + size));
}

void seal_on_cpu(OpenSslAead& cipher, const Key& key, const ChunkRun& run, size_t index,
                 const uint8_t* plain, uint8_t* sealed) {
  const size_t size = run.size_of(index);
  run_on_openssl(cipher, Direction::encrypt,
                 item_of(key, run.nonce(index), plain, sealed, size, sealed + size));
}

const uint8_t* stage_key(transfer::Slot& slot, const Key& key) {
  const auto staged = slot.stage_on_gpu<uint8_t>(key.size());
  std::copy(key.begin(), key.end(), staged.host);
  return staged.device;
}

void enqueue_chunks(transfer::Slot& slot, const uint8_t* key, const ChunkRun& run,
                    const uint8_t* in, uint8_t* out, uint8_t* verdicts) {
  const bool opens = verdicts != nullptr;
  const auto nonces = slot.list_on_gpu<Nonce>(run.count());
  const auto items = slot.list_on_gpu<kernels::AeadItem>(run.count());
  const auto cuts = slot.list_on_gpu<kernels::AeadPiece>(run.count() * pieces_per_chunk);
  const auto pieces_taken = slot.list_on_gpu<uint32_t>(1);
  *pieces_taken.host = 0;
  uint32_t pieces = 0;
  for (uint32_t i = 0; i < run.count(); ++i) {
    const size_t size = run.size_of(i);
    const uint8_t* from = in + i * (opens ? sealed_chunk_size : chunk_size);
    uint8_t* to = out + i * (opens ? chunk_size : sealed_chunk_size);
    nonces.host[i] = run.nonce(i);
    items.host[i] = {.key = key,
                     .nonce = reinterpret_cast<const uint8_t*>(nonces.device + i),
                     .aad = nullptr,
                     .in = from,
                     .out = to,
                     .tag = (opens ? const_cast<uint8_t*>(from) : to) + size,
                     .aad_size = 0,
                     .nonce_size = sizeof(Nonce),
                     .size = size,
                     .tag_size = tag_size};
    for (uint32_t j = 0; j < kernels::count_pieces(size, piece_units); ++j) {
      cuts.host[pieces++] = {i, j, 0};
    }
  }
  const kernels::Kernel& kernel = *chunk_aead().aead_kernels->batch;
  slot.launch(kernel, blocks_for(slot, kernel, uint64_t{pieces} * kernels::warp_size),
              kernels::AeadBatchParams{.items = items.device,
                                       .cuts = cuts.device,
                                       .sums = slot.scratch<kernels::Element>(pieces),
                                       .pieces_taken = pieces_taken.device,
                                       .verdicts = verdicts,
                                       .pieces = pieces,
                                       .piece = piece_units,
                                       .key_size = sizeof(Key),
                                       .direction = opens ? Direction::decrypt : Direction::encrypt,
                                       .tables = nullptr});
}

size_t slot_bytes_for_chunks(size_t count) {
  return count * (sizeof(Nonce) + sizeof(kernels::AeadItem) +
                  pieces_per_chunk * (sizeof(kernels::AeadPiece) + sizeof(kernels::Element)));
}

const kernels::Kernel& ChunkWork::kernel() const { return *chunk_aead().aead_kernels->batch; }

std::vector<uint8_t> ChunkWork::known_answer(const Runner& run) const {
  AeadSample sample(chunk_aead(), kib);
  const gpucrypt_aead_item item = sample.sealing();
  const Batch batch(chunk_aead(), Direction::encrypt, {&item, 1});
  return BatchWork(batch, {}, {}, 0, {}).known_answer(run);
}

}  // namespace gpucrypt::age
