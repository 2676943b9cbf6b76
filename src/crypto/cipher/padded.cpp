#include "src/crypto/cipher/padded.h"

#include <openssl/proverr.h>

#include "src/runtime/memory/copy.h"
#include "src/runtime/memory/locate.h"

namespace gpucrypt {
namespace {

// The padding's length, or 0 if it is wrong, in a time that does not tell where.
size_t padding_length(const uint8_t* block, unsigned size) {
  const unsigned length = block[size - 1];
  unsigned wrong = (size - length) >> 8;
  for (unsigned i = 0; i < size; ++i) {
    const unsigned inside = (i - length) >> 8;
    wrong |= inside & (block[size - 1 - i] ^ length);
  }
  return wrong == 0 ? length : 0;
}

}  // namespace

void PaddedCipher::update_buffered(Input in, const Output& out, const Order& order) {
  stream_.check_usable();
  const Output partial{partial_.data(), block_};
  if (out.size == 0) {
    copy_bytes(in, partial.slice(pending_, in.size), order);
    pending_ += in.size;
    return;
  }
  // All input is read, or moved out of the way, before any output could overwrite it.
  Secret<Iv> first = partial_;
  const size_t lead = pending_ == 0 ? 0 : block_;
  const size_t missing = lead - pending_;
  copy_bytes(in.slice(0, missing), {first.data() + pending_, missing}, order);
  const Output bulk_out = out.from(lead);
  Input bulk = in.slice(missing, bulk_out.size);
  const Input rest = in.from(missing + bulk.size);
  copy_bytes(rest, partial.slice(0, rest.size), order);
  pending_ = rest.size;
  if (bulk.data != bulk_out.data && overlap(bulk, out)) {
    copy_bytes(bulk, bulk_out, order);
    bulk = bulk_out;
  }
  if (lead != 0) stream_.update({first.data(), lead}, out.slice(0, lead), order);
  if (bulk.size != 0) stream_.update(bulk, bulk_out, order);
}

Input PaddedCipher::finish() {
  stream_.check_usable();
  if (block_ == 1 || (!pads_ && pending_ == 0)) return {};
  if (pads_ && !holds_last_block()) {
    std::fill(partial_.begin() + pending_, partial_.begin() + block_, block_ - pending_);
  } else if (pending_ != block_) {
    refuse(PROV_R_WRONG_FINAL_BLOCK_LENGTH, GPUCRYPT_ERROR_LENGTH,
           "{} needs whole blocks of {} bytes, but the last has {}", stream_.algorithm().name,
           block_, pending_);
  }
  const Output last{partial_.data(), block_};
  stream_.update(last, last);
  pending_ = 0;
  if (!holds_last_block()) return last;
  const size_t padding = padding_length(last.data, block_);
  if (padding == 0) {
    refuse(PROV_R_BAD_DECRYPT, GPUCRYPT_ERROR_PADDING,
           "bad padding: the key is wrong or the data is damaged");
  }
  return last.slice(0, block_ - padding);
}

}  // namespace gpucrypt
