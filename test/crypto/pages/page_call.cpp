#include "test/crypto/pages/page_call.h"

#include <numeric>

#include "test/crypto/hash/reference.h"

namespace gpucrypt::test {

PagePlan& PagePlan::all_in(gpucrypt_place place) {
  in.place = out.place = nonces.place = tags.place = aad.place = verdicts = index = place;
  return *this;
}

PagePlan& PagePlan::vary(Random& random, const std::vector<gpucrypt_place>& among) {
  const auto any_place = [&] { return among[random.between(0, among.size() - 1)]; };
  for (Spacing* each : {&in, &out, &nonces, &tags, &aad}) {
    const size_t step = random.chance(70) ? 16 : 1;
    *each = {any_place(), random.chance(50) ? 0 : step * random.between(1, 9),
             step * random.between(0, 3)};
  }
  verdicts = any_place();
  index = any_place();
  aad_size = random.chance(40) ? 0 : random.between(1, random.chance(80) ? 40 : 700);
  index_size = 4 * random.between(0, 2);
  in_place = index_size == 0 && job != Job::digest && random.chance(50);
  if (job == Job::open && random.chance(50)) wrong_tags = {random.between(0, count - 1)};
  if (index_size != 0 && random.chance(40)) out_of_range = {random.between(0, count - 1)};
  return *this;
}

Owned<gpucrypt_key> make_key(const std::string& aead, const Data& secret) {
  gpucrypt_key* key = nullptr;
  EXPECT_OK(gpucrypt_key_new(&key, aead.c_str(), secret.data(), secret.size(), nullptr));
  return {key, gpucrypt_key_free};
}

void PageCall::Array::lay_out(const Spacing& spacing, size_t row_size, size_t rows,
                              Random& random) {
  where = spacing;
  size = row_size;
  stride = size + spacing.gap;
  before = after = random.bytes(size == 0 ? 0 : rows * stride - spacing.gap);
}

Data PageCall::Array::row(size_t number) const {
  return size == 0 ? Data{} : part(before, number * stride, size);
}

void PageCall::Array::expect(size_t number, const Data& value) {
  if (size != 0) std::copy_n(value.begin(), size, &after[number * stride]);
}

void PageCall::Array::give(size_t number, const Data& value) {
  expect(number, value);
  if (size != 0) std::copy_n(value.begin(), size, &before[number * stride]);
}

uint8_t* PageCall::Array::place() {
  return size == 0 ? nullptr : placed.emplace(where.place, before, where.offset).data();
}

void PageCall::work_out(size_t page, std::optional<size_t> row) {
  const bool wrong = plan_.wrong_tags.contains(page);
  verdicts_.expect(page, {static_cast<uint8_t>(row && !wrong ? 1 : 0)});
  Array& out = plan_.in_place ? in_ : out_;
  if (!row) {
    if (plan_.job == Job::open) return;
    out.expect(page, Data(out.size));
    return tags_.expect(page, Data(tags_.size));
  }
  if (plan_.job == Job::digest)
    return out.expect(page, expected_digest(plan_.algorithm, in_.row(*row)));
  Sample sample{plan_.algorithm, secret, nonces_.row(page), aad_.row(page),
                in_.row(plan_.job == Job::seal ? *row : page)};
  sample.seal_with_openssl();
  if (plan_.job == Job::seal) {
    out.expect(page, sample.ciphertext);
    return tags_.expect(page, sample.tag);
  }
  if (wrong) sample.tag[page % 16] ^= 1;
  in_.give(page, sample.ciphertext);
  tags_.give(page, sample.tag);
  out.expect(*row, wrong ? Data(out.size) : sample.plaintext);
}

PageCall::PageCall(PagePlan plan, Random& random, const Data& given_secret)
    : secret(given_secret), plan_(std::move(plan)) {
  const gpucrypt_algorithm& named = algorithm(plan_.algorithm);
  const size_t aead = plan_.job != Job::digest ? 1 : 0;
  const size_t count = plan_.count;
  const size_t rows = plan_.index_size != 0 ? count + 3 : count;
  if (secret.empty()) secret = random.bytes(named.key_size);
  if (aead != 0) key = make_key(plan_.algorithm, secret);
  in_.lay_out(plan_.in, plan_.size, plan_.job == Job::open ? count : rows, random);
  if (!plan_.in_place) {
    out_.lay_out(plan_.out, aead != 0 ? plan_.size : named.digest_size,
                 plan_.job == Job::open ? rows : count, random);
  }
  nonces_.lay_out(plan_.nonces, aead * 12, count, random);
  tags_.lay_out(plan_.tags, aead * 16, count, random);
  aad_.lay_out(plan_.aad, aead * plan_.aad_size, count, random);
  verdicts_.lay_out({plan_.verdicts}, 1, count, random);
  index_.lay_out({plan_.index}, plan_.index_size, count, random);

  std::vector<int64_t> order(rows);
  std::iota(order.begin(), order.end(), 0);
  for (size_t i = 0; i < count; ++i) {
    if (plan_.index_size != 0) std::swap(order[i], order[random.between(i, rows - 1)]);
    const bool in_range = !plan_.out_of_range.contains(i);
    const int64_t far = plan_.index_size == 8 ? int64_t{1} << 32 : INT32_MAX;
    const int64_t entry =
        in_range ? order[i] : std::array<int64_t, 3>{-1, static_cast<int64_t>(rows), far}[i % 3];
    const auto* bytes = reinterpret_cast<const uint8_t*>(&entry);
    index_.give(i, Data(bytes, bytes + sizeof entry));
    work_out(i, in_range ? std::optional<size_t>(entry) : std::nullopt);
  }
  uint8_t* in = in_.place();
  const auto stride = [](const Array& array) { return array.where.gap == 0 ? 0 : array.stride; };
  pages = {count,
           plan_.size,
           in,
           stride(in_),
           plan_.in_place ? in : out_.place(),
           stride(plan_.in_place ? in_ : out_),
           nonces_.place(),
           stride(nonces_),
           tags_.place(),
           stride(tags_),
           aad_.place(),
           aad_.size,
           stride(aad_),
           verdicts_.place(),
           index_.place(),
           plan_.index_size,
           rows};
}

gpucrypt_status PageCall::run(const gpucrypt_order* order) const {
  if (plan_.job == Job::digest)
    return gpucrypt_digest_pages(plan_.algorithm.c_str(), &pages, order);
  return (plan_.job == Job::seal ? gpucrypt_seal_pages : gpucrypt_open_pages)(key.get(), &pages,
                                                                              order);
}

gpucrypt_status PageCall::expected_status() const {
  if (!plan_.out_of_range.empty()) return GPUCRYPT_ERROR_ARGUMENT;
  return plan_.wrong_tags.empty() ? GPUCRYPT_OK : GPUCRYPT_ERROR_AUTHENTICATION;
}

void PageCall::expect_done() const {
  for (const auto& [name, array] : std::map<std::string, const Array*>{
           {"in", &in_}, {"out", &out_}, {"tags", &tags_}, {"verdicts", &verdicts_}}) {
    if (!array->placed) continue;
    EXPECT_TRUE(same(array->placed->read(), array->after))
        << name << " of " << plan_.count << " pages of " << plan_.size << " bytes, job "
        << static_cast<int>(plan_.job);
  }
}

void PageCall::refill_from(const PageCall& other) {
  for (Array PageCall::*member :
       {&PageCall::in_, &PageCall::out_, &PageCall::nonces_, &PageCall::tags_, &PageCall::aad_,
        &PageCall::verdicts_, &PageCall::index_}) {
    Array& own = this->*member;
    const Array& theirs = other.*member;
    own.after = theirs.after;
    if (!own.placed) continue;
    EXPECT_OK(gpucrypt_copy(theirs.before.data(), own.placed->data(), own.placed->size(), nullptr));
  }
}

}  // namespace gpucrypt::test
