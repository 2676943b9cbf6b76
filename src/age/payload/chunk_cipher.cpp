#include "src/age/payload/chunk_cipher.h"

#include "src/crypto/aead/item.h"
#include "src/crypto/pages/page_work.h"

namespace gpucrypt::age {
namespace {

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

void enqueue_chunks(transfer::Slot& slot, const PayloadKey& key, const ChunkRun& run,
                    const uint8_t* in, uint8_t* out, uint8_t* verdicts) {
  const bool opens = verdicts != nullptr;
  const auto nonces = slot.list_on_gpu<Nonce>(run.count());
  for (size_t i = 0; i < run.count(); ++i) nonces.host[i] = run.nonce(i);
  const kernels::Strided plain = {opens ? out : const_cast<uint8_t*>(in), chunk_size};
  const kernels::Strided sealed = {opens ? const_cast<uint8_t*>(in) : out, sealed_chunk_size};
  const auto enqueue_pages = [&](size_t first, size_t count, size_t size) {
    if (count == 0 || size == 0) return;
    kernels::Pages pages{};
    pages.in = {plain.at(first), plain.stride};
    pages.out = {sealed.at(first), sealed.stride};
    pages.tags = {sealed.at(first) + size, sealed.stride};
    if (opens) std::swap(pages.in, pages.out);
    pages.nonces = {reinterpret_cast<uint8_t*>(nonces.device + first), sizeof(Nonce)};
    pages.verdicts = opens ? verdicts + first : nullptr;
    pages.index.rows = pages.count = count;
    pages.size = size;
    // The bus is the limit only of ciphertext that a kernel writes, and a sink is slower still.
    PageLaunch launch(slot, /*over_bus=*/false);
    key.pages.launch(launch, opens ? PageJob::open : PageJob::seal, pages);
  };
  // Pages are of one size, so a short last chunk takes a launch of its own.
  enqueue_pages(0, run.size / chunk_size, chunk_size);
  enqueue_pages(run.size / chunk_size, 1, run.size % chunk_size);
}

const kernels::Kernel& ChunkWork::kernel() const { return *chunk_aead().aead_kernels->pages; }

std::vector<uint8_t> ChunkWork::known_answer(const Runner& run) const {
  const PayloadKey any_key{Key()};
  PageSet no_pages;
  no_pages.job = PageJob::seal;
  return PageWork(any_key.pages, no_pages).known_answer(run);
}

}  // namespace gpucrypt::age
