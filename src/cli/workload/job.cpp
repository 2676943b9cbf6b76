#include "src/cli/workload/job.h"

#include <endian.h>

#include <algorithm>
#include <cstring>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

// Message i's key and IV begin i bytes into the material, and this far apart.
constexpr size_t longest_key = 64;

gpucrypt_place place_of(const void* memory) {
  gpucrypt_place place = GPUCRYPT_ORDINARY;
  check(gpucrypt_locate(memory, 1, &place));
  return place;
}

}  // namespace

void fill_randomly(Bytes bytes, uint64_t seed) {
  const auto mix = [](uint64_t word) {  // SplitMix64's
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
  };
  constexpr uint64_t step = 0x9e3779b97f4a7c15;
  uint64_t state = mix(seed + step);
  for (; bytes.size() >= sizeof state; bytes = bytes.subspan(sizeof state)) {
    const uint64_t word = mix(state += step);
    std::memcpy(bytes.data(), &word, sizeof word);
  }
  for (uint8_t& each : bytes) each = static_cast<uint8_t>(mix(state += step));
}

Job::Job(const Workload& work, FrontEnd front_end, const uint8_t* in, uint8_t* out, uint64_t seed)
    : work_(work),
      front_end_(front_end),
      in_(in),
      out_(out),
      material_(2 * longest_key + work.messages()) {
  fill_randomly(material_, seed);
  const bool one_call =
      front_end == FrontEnd::api && (work.shape == Shape::call || work.is_batch());
  const size_t tags_size = work.messages() * work.algorithm->digest_size;
  results_ = MemoryBlock(tags_size + work.messages(), one_call ? place_of(out) : GPUCRYPT_ORDINARY);
  tags_ = results_.first(results_.capacity()).first(tags_size);
  verdicts_ = tags_.data() + tags_size;
  if (one_call) {
    work.is_pages() ? lay_out_pages() : lay_out_batch();
  } else {
    context_ = make_message_context(work, front_end);
  }
  // OpenSSL alone is only timed, and takes as long over a wrong tag.
  if (work.is_aead() && work.direction == GPUCRYPT_DECRYPT && front_end != FrontEnd::openssl)
    make_tags();
}

const uint8_t* Job::key(size_t message) const {
  return &material_[work_.is_aead() && !work_.has_one_key() ? message : 0];
}

size_t Job::input_offset(size_t message) const {
  const bool gathers = page_call_ && work_.direction == GPUCRYPT_ENCRYPT;
  return (gathers ? page_call_->row_of(message) : message) * work_.message_size();
}

size_t Job::output_offset(size_t message) const {
  const bool scatters = page_call_ && work_.direction == GPUCRYPT_DECRYPT;
  return (scatters ? page_call_->row_of(message) : message) * work_.message_size();
}

Job::Iv Job::iv(size_t message) const {
  Iv iv{};
  if (work_.has_sectors()) {
    const uint64_t sector = htole64(message);
    std::memcpy(iv.data(), &sector, sizeof sector);
  } else {
    std::memcpy(iv.data(), &material_[longest_key + message], iv.size());
  }
  return iv;
}

void Job::lay_out_batch() {
  const gpucrypt_algorithm& algorithm = *work_.algorithm;
  const size_t size = work_.message_size();
  for (size_t i = 0; i < work_.messages(); ++i) {
    const uint8_t* iv = &material_[longest_key + i];
    if (work_.is_aead()) {
      aead_items_.push_back({key(i), algorithm.key_size, iv, algorithm.iv_size, nullptr, 0,
                             in_ + i * size, out_ + i * size, size,
                             &tags_[i * algorithm.digest_size], algorithm.digest_size});
    } else if (work_.shape == Shape::rows) {
      offsets_.push_back(i * size);
    } else if (work_.is_hash()) {
      messages_.push_back({in_ + i * size, size});
    } else if (work_.has_cbc_batches()) {
      cbc_items_.push_back({iv, in_ + i * size, out_ + i * size, size});
    }
  }
  offsets_.push_back(work_.size);
}

void Job::lay_out_pages() {
  gpucrypt_pages buffers{};
  buffers.in = in_;
  buffers.out = work_.is_hash() ? tags_.data() : out_;
  buffers.tags = tags_.data();
  if (work_.direction == GPUCRYPT_DECRYPT) buffers.verdicts = verdicts_;
  page_call_ =
      std::make_unique<PageCall>(work_, buffers, place_of(out_), key(0), &material_[longest_key]);
}

// Sealing twice with one key and nonce gives the input back, and with it the tags that make the
// input a valid ciphertext. The second pass also leaves no plaintext in the output.
void Job::make_tags() {
  if (page_call_) return page_call_->make_tags();
  if (!context_) {
    std::vector<gpucrypt_aead_item> items = aead_items_;
    check(gpucrypt_seal_batch(work_.algorithm->name, items.data(), items.size(), nullptr));
    for (gpucrypt_aead_item& item : items) item.in = item.out;
    check(gpucrypt_seal_batch(work_.algorithm->name, items.data(), items.size(), nullptr));
    return;
  }
  Workload sealing = work_;
  sealing.direction = GPUCRYPT_ENCRYPT;
  const auto first = make_message_context(sealing, FrontEnd::api);
  const auto second = make_message_context(sealing, FrontEnd::api);
  for (size_t message = 0; message < work_.messages(); ++message) {
    first->begin(key(message), iv(message).data());
    second->begin(key(message), iv(message).data());
    for (size_t done = 0; done < work_.message_size(); done += work_.item) {
      const size_t at = (message * work_.item + done) % work_.buffer_size();
      first->update(in_ + at, out_ + at, work_.item);
      second->update(out_ + at, out_ + at, work_.item);
    }
    second->finish(&tags_[message * work_.algorithm->digest_size]);
  }
}

void Job::run() {
  if (context_) {
    run_in_pieces();
  } else if (page_call_) {
    page_call_->run(order_);
  } else if (work_.is_hash()) {
    call_hash();
  } else if (work_.is_aead()) {
    call_aead();
  } else {
    call_cipher();
  }
  if (order_ != nullptr) check(gpucrypt_synchronize(order_->stream));
}

void Job::make_asynchronous() {
  static constexpr gpucrypt_order on_default_stream{nullptr, GPUCRYPT_ASYNC};
  order_ = &on_default_stream;
}

void Job::run_in_pieces() {
  const size_t item = work_.item;
  const size_t step = work_.shape == Shape::run ? 0 : item;
  size_t at = 0;
  for (size_t message = 0, count = work_.messages(); message < count; ++message) {
    context_->begin(key(message), iv(message).data());
    for (size_t left = work_.message_size(); left > 0; left -= item, at += step) {
      context_->update(in_ + at, out_ + at, item);
    }
    uint8_t* tag = tags_.data() + message * work_.algorithm->digest_size;
    if (!context_->finish(tag) && front_end_ != FrontEnd::openssl) fail("a right tag was refused");
  }
}

void Job::call_cipher() {
  const gpucrypt_algorithm& cipher = *work_.algorithm;
  if (!work_.is_batch()) {
    check(gpucrypt_crypt(cipher.name, work_.direction, key(0), cipher.key_size, iv(0).data(),
                         cipher.iv_size, in_, out_, work_.size, order_));
  } else if (work_.has_sectors()) {
    check(gpucrypt_xts_sectors(cipher.name, work_.direction, key(0), cipher.key_size, 0, work_.item,
                               in_, out_, work_.size, order_));
  } else {
    check(gpucrypt_cbc_encrypt_batch(cipher.name, key(0), cipher.key_size, cbc_items_.data(),
                                     cbc_items_.size(), order_));
  }
}

void Job::call_aead() {
  const char* name = work_.algorithm->name;
  const gpucrypt_aead_item* items = aead_items_.data();
  if (work_.direction == GPUCRYPT_ENCRYPT) {
    check(work_.is_batch() ? gpucrypt_seal_batch(name, items, aead_items_.size(), order_)
                           : gpucrypt_seal(name, items, order_));
  } else {
    check(work_.is_batch() ? gpucrypt_open_batch(name, items, aead_items_.size(), verdicts_, order_)
                           : gpucrypt_open(name, items, verdicts_, order_));
  }
}

void Job::call_hash() {
  const char* name = work_.algorithm->name;
  if (work_.shape == Shape::rows) {
    check(gpucrypt_digest_rows(name, in_, offsets_.data(), work_.items(), tags_.data(), order_));
  } else if (work_.is_batch()) {
    check(gpucrypt_digest_batch(name, messages_.data(), messages_.size(), tags_.data(), order_));
  } else {
    check(gpucrypt_digest(name, in_, work_.size, tags_.data(), tags_.size(), order_));
  }
}

}  // namespace gpucrypt::cli
