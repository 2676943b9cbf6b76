// A kernel that seals correctly but opens wrongly is caught at its first use, even by a seal.
#include "src/crypto/aead/batch_work.h"
#include "src/crypto/aead/whole_work.h"
#include "src/crypto/pages/aead_pages.h"
#include "src/crypto/pages/run.h"
#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

enum class Flaw { none, accepts_any_tag, rejects_any_tag, garbles_plaintext, garbles_misaligned };

// The emulated device calls plain functions, so this is how they learn what to do.
struct {
  const kernels::Aead* sound;
  Flaw flaw;
} tampering;

void tamper(const kernels::AeadItem& item, uint8_t& verdict) {
  if (tampering.flaw == Flaw::accepts_any_tag) verdict = 1;
  if (tampering.flaw == Flaw::rejects_any_tag) verdict = 0;
  if (tampering.flaw == Flaw::garbles_plaintext) item.out[0] = 0xee;
}

void flawed_bulk(const void* address) {
  tampering.sound->bulk->emulate(address);
  const auto& params = *static_cast<const kernels::AeadBulkParams*>(address);
  const bool opens = params.direction == Direction::decrypt && params.span.out != nullptr;
  if (opens && tampering.flaw == Flaw::garbles_plaintext) params.span.out[0] = 0xee;
}

void flawed_misaligned_bulk(const void* address) {
  tampering.sound->misaligned_bulk->emulate(address);
  const auto& params = *static_cast<const kernels::AeadBulkParams*>(address);
  if (tampering.flaw == Flaw::garbles_misaligned) params.span.out[0] = 0xee;
}

void flawed_end(const void* address) {
  tampering.sound->end->emulate(address);
  const auto& params = *static_cast<const kernels::AeadEndParams*>(address);
  if (params.direction == Direction::decrypt) tamper(params.item, *params.verdict);
}

void flawed_batch(const void* address) {
  tampering.sound->batch->emulate(address);
  const auto& params = *static_cast<const kernels::AeadBatchParams*>(address);
  if (params.direction == Direction::encrypt) return;
  const uint32_t items =
      params.cuts == nullptr ? params.pieces : params.cuts[params.pieces - 1].item + 1;
  for (uint32_t i = 0; i < items; ++i) tamper(params.items[i], params.verdicts[i]);
}

void flawed_misaligned_pages(const void* address) {
  tampering.sound->misaligned_pages->emulate(address);
  const auto& params = *static_cast<const kernels::AeadPagesParams*>(address);
  if (tampering.flaw == Flaw::garbles_misaligned) params.pages.out.base[0] = 0xee;
}

enum class Path { part, whole, batch, pages };

class AeadSelfTest : public AeadTest {
 protected:
  void SetUp() override {
    if (on_real_gpu()) GTEST_SKIP() << "only the emulated device's kernels can be replaced";
  }

  // Seals one message with such kernels, on a device that has not met them.
  bool is_caught(Path path, Flaw flaw) {
    const With fresh_device{{"EMULATION", "reorder:" + std::to_string(++devices_)}};
    Algorithm algorithm = *find_algorithm(name);
    const kernels::Aead& sound = *algorithm.aead_kernels;
    tampering = {&sound, flaw};
    kernels::Kernel bulk = *sound.bulk;
    kernels::Kernel misaligned_bulk = *sound.misaligned_bulk;
    kernels::Kernel end = *sound.end;
    kernels::Kernel batch = *sound.batch;
    kernels::Kernel misaligned_pages = *sound.misaligned_pages;
    bulk.emulate = flawed_bulk;
    misaligned_bulk.emulate = flawed_misaligned_bulk;
    end.emulate = flawed_end;
    batch.emulate = flawed_batch;
    misaligned_pages.emulate = flawed_misaligned_pages;
    const kernels::Aead flawed = {
        sound.cipher, sound.expands_keys, &bulk, &misaligned_bulk, &end, &batch,
        sound.pages,  &misaligned_pages};
    algorithm.aead_kernels = &flawed;

    const PlacedItem placed(plain_sample(name, random, 100), true, {});
    const Tally tally;
    try {
      seal(algorithm, path, placed.item());
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find("known-answer"), std::string::npos) << error.what();
      EXPECT_EQ(tally.gpu_bytes(), 0U);
      return true;
    }
    EXPECT_EQ(tally.gpu_bytes(), 100U);
    placed.expect_done();
    return false;
  }

 private:
  static void seal(const Algorithm& algorithm, Path path, const gpucrypt_aead_item& item) {
    if (path == Path::pages) return seal_as_page(algorithm, item);
    const Batch batch(algorithm, Direction::encrypt, {&item, 1});
    if (path == Path::part) return (void)run_alone(algorithm, Direction::encrypt, batch[0], {});
    const Order order;
    Route route({.algorithm = algorithm,
                 .size = item.size,
                 .memory_kinds = batch.buffers(),
                 .order = order});
    if (path == Path::whole) {
      WholeWork work(algorithm, Direction::encrypt, batch[0], {}, batch.buffers());
      return route.run(work);
    }
    BatchWork work(batch, {}, {}, item.size, batch.buffers());
    route.run(work);
  }

  static void seal_as_page(const Algorithm& algorithm, const gpucrypt_aead_item& item) {
    gpucrypt_pages page{};
    page.count = 1;
    page.page_size = item.size;
    page.in = item.in;
    page.out = item.out;
    page.nonces = item.nonce;
    page.tags = item.tag;
    page.aad = item.aad;
    page.aad_size = item.aad_size;
    const AeadPages key(algorithm, {static_cast<const uint8_t*>(item.key), item.key_size});
    run_pages(key, PageSet::check(page, PageJob::seal), {});
  }

  unsigned devices_ = 100;
};

TEST_P(AeadSelfTest, PassesSoundKernels) {
  for (const Path path : {Path::part, Path::whole, Path::batch, Path::pages})
    EXPECT_FALSE(is_caught(path, Flaw::none)) << static_cast<int>(path);
}

TEST_P(AeadSelfTest, CatchesWrongPlaintext) {
  for (const Path path : {Path::part, Path::whole, Path::batch})
    EXPECT_TRUE(is_caught(path, Flaw::garbles_plaintext)) << static_cast<int>(path);
}

TEST_P(AeadSelfTest, CoversTheKernelForMisalignedData) {
  for (const Path path : {Path::part, Path::whole, Path::pages})
    EXPECT_TRUE(is_caught(path, Flaw::garbles_misaligned)) << static_cast<int>(path);
}

TEST_P(AeadSelfTest, CatchesWrongVerdicts) {
  for (const Path path : {Path::whole, Path::batch}) {
    EXPECT_TRUE(is_caught(path, Flaw::accepts_any_tag)) << static_cast<int>(path);
    EXPECT_TRUE(is_caught(path, Flaw::rejects_any_tag)) << static_cast<int>(path);
  }
}

FOR_BOTH_MODES(AeadSelfTest);

}  // namespace
}  // namespace gpucrypt::test
