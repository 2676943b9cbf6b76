// A call on pages, laid out as a test likes, with what OpenSSL says it should give.
#pragma once

#include <optional>
#include <set>

#include "src/base/owned.h"
#include "test/crypto/aead/sample.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {

enum class Job { seal, open, digest };

// Where an array is, and how far apart its rows are.
struct Spacing {
  gpucrypt_place place = GPUCRYPT_GPU;
  size_t gap = 0;
  size_t offset = 0;
};

struct PagePlan {
  std::string algorithm;
  Job job;
  size_t count;
  size_t size;
  size_t aad_size = 0;
  Spacing in = {};
  Spacing out = {};
  Spacing nonces = {};
  Spacing tags = {};
  Spacing aad = {};
  gpucrypt_place verdicts = GPUCRYPT_GPU;
  gpucrypt_place index = GPUCRYPT_GPU;
  size_t index_size = 0;  // 0 for no index
  bool in_place = false;
  std::set<size_t> wrong_tags = {};
  std::set<size_t> out_of_range = {};

  PagePlan& all_in(gpucrypt_place place);

  // Any layout in the places given.
  PagePlan& vary(Random& random, const std::vector<gpucrypt_place>& among);
};

Owned<gpucrypt_key> make_key(const std::string& aead, const Data& secret);

class PageCall {
 public:
  // Without a secret, it draws one.
  PageCall(PagePlan plan, Random& random, const Data& secret = {});

  gpucrypt_status run(const gpucrypt_order* order = nullptr) const;

  // What a blocking call should return.
  gpucrypt_status expected_status() const;

  // Compares every array that is written, with its gaps and the rows that no page has.
  void expect_done() const;

  // Takes over another call's inputs and expectations, in the same buffers.
  void refill_from(const PageCall& other);

  size_t payload() const { return plan_.count * plan_.size; }

  Data secret;
  Owned<gpucrypt_key> key{nullptr, gpucrypt_key_free};
  gpucrypt_pages pages{};

 private:
  struct Array {
    void lay_out(const Spacing& spacing, size_t row_size, size_t rows, Random& random);
    Data row(size_t number) const;
    void expect(size_t number, const Data& value);
    void give(size_t number, const Data& value);
    uint8_t* place();

    Spacing where;
    size_t size = 0;
    size_t stride = 0;
    Data before;
    Data after;
    std::optional<Placed> placed;
  };

  void work_out(size_t page, std::optional<size_t> row);

  PagePlan plan_;
  Array in_, out_, nonces_, tags_, aad_, verdicts_, index_;
};

}  // namespace gpucrypt::test
