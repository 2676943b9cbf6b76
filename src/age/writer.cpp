#include "src/age/writer.h"

namespace gpucrypt::age {

Writer::Writer(const NewFile& file, Sink sink, bool armored, bool verifies)
    : key_(file.payload_key),
      nonce_(file.header.substr(file.header.size() - payload_nonce_size)),
      encoder_(std::move(sink), armored),
      verifies_(verifies) {
  encoder_.write(as_bytes(file.header));
}

// Going on after a failure could seal other bytes under a nonce that has been used.
void Writer::begin_call() {
  if (refusal_ != nullptr) fail(GPUCRYPT_ERROR_STATE, "{}", refusal_);
  refusal_ = "an earlier write to this file failed";
}

void Writer::seal(size_t size, bool last, std::deque<Input>& pieces, const Order& order) {
  if (pending().size != 0) pieces.push_front(pending());
  const ChunkRun run = {next_chunk_, size, last};
  const Sink sink = [this](ConstBytes bytes) { encoder_.write(bytes); };
  seal_pieces({key_, sink, buffers_, verifies_}, run, pieces, order);
  next_chunk_ += run.count();
  pending_.clear();
}

void Writer::write(std::deque<Input> pieces, const Order& order) {
  begin_call();
  size_t total = pending().size;
  for (const Input& piece : pieces) total += piece.size;
  if (total > chunk_size) seal(round_down(total - 1, chunk_size), false, pieces, order);
  for (const Input& piece : pieces) pending_.append(piece, order);
  refusal_ = nullptr;
}

void Writer::finish(const Order& order) {
  begin_call();
  std::deque<Input> nothing_more;
  seal(pending().size, true, nothing_more, order);
  encoder_.finish();
  refusal_ = "the file has already ended";
}

}  // namespace gpucrypt::age
