#include "src/age/reader.h"

#include <algorithm>
#include <cstring>

#include "src/age/io/armor.h"
#include "src/base/bytes.h"
#include "src/runtime/memory/order.h"
#include "src/runtime/settings/settings.h"

namespace gpucrypt::age {
namespace {

constexpr size_t small_read = chunk_size / 4;
constexpr size_t usual_header = 16 * kib;
constexpr size_t largest_window = 8 * mib;

[[noreturn]] void fail_past_the_end(const Range& range) {
  fail(GPUCRYPT_ERROR_LENGTH, "the {} bytes at offset {} pass the end of the file", range.to.size,
       range.offset);
}

}  // namespace

Reader::Reader(const SeekableSource& source) {
  Lookahead start(stream_source(source, 0));
  armored_ = begins_as_armor(start);
  seekable_ = armored_ ? without_armor(source) : source;
  if (armored_) start = Lookahead(stream_source(*seekable_, 0));
  read_header(start);
}

Reader::Reader(ReadSome source) {
  Lookahead start(std::move(source));
  armored_ = begins_as_armor(start);
  read_header(
      stream_.emplace(armored_ ? Lookahead(without_armor(std::move(start))) : std::move(start)));
}

void Reader::read_header(Lookahead& stream) {
  std::optional<ParsedHeader> parsed;
  while (!(parsed = parse_header(stream.ahead())) && !stream.has_ended()) {
    const size_t known = stream.ahead().size();
    // A long header that comes a byte at a time must not be parsed again for each.
    stream.fill(known + (known < usual_header ? 1 : known / 8), std::max(2 * known, kib));
  }
  parsed_ = parsed ? std::move(*parsed) : parse_whole_header(stream.ahead());
  stream.skip(parsed_.size);
}

void Reader::unlock(const KeySet& keys) {
  file_key_ = unlock_file(header(), keys);
  payload_key_.emplace(payload_key(header(), *file_key_));
}

const PayloadKey& Reader::key() const {
  if (!payload_key_) fail(GPUCRYPT_ERROR_STATE, "the file has not been unlocked");
  return *payload_key_;
}

ReadAt Reader::payload() const {
  return [this](uint64_t offset, Bytes to) {
    if (seekable_) return seekable_->read_at(parsed_.size + offset, to);
    stream_->ahead().copy(reinterpret_cast<char*>(to.data()), to.size(),
                          parsed_.size + offset - stream_->position());
  };
}

Layout Reader::whole_layout() const {
  if (!seekable_) fail(GPUCRYPT_ERROR_STATE, "the source is not seekable, so its size is unknown");
  return Layout::of(seekable_->size - parsed_.size, true);
}

// Waits for the chunk at the position or for the end, and takes what else has come of `wanted`.
Layout Reader::advance_stream(size_t wanted) {
  Lookahead& stream = stream_.value();
  const uint64_t chunk = position_ / chunk_size;
  const size_t window = std::min(largest_window, settings().memory_limit / 4);
  for (;;) {
    uint64_t start = stream.position() - parsed_.size;
    if (chunk < start / sealed_chunk_size) {
      fail(GPUCRYPT_ERROR_STATE, "the source is not seekable, and has passed offset {}", position_);
    }
    const uint64_t end = start + stream.ahead().size();
    // The chunk before stays, since it may turn out to be the last.
    const uint64_t kept = std::max<uint64_t>(std::min(chunk, end / sealed_chunk_size), 1) - 1;
    if (kept * sealed_chunk_size > start) {
      stream.skip(kept * sealed_chunk_size - start);
      start = kept * sealed_chunk_size;
    }
    Layout layout = Layout::of(end, stream.has_ended());
    if (stream.has_ended()) return layout;
    // With nothing after it yet, only a chunk's tag tells whether more is to come.
    if (layout.chunks > chunk && end % sealed_chunk_size == 0 &&
        !verifies(layout, layout.chunks - 1, false)) {
      layout = Layout::of(end - 1, false);
    }
    if (layout.chunks > chunk) return layout;
    const uint64_t chunks = chunk - start / sealed_chunk_size + 1 + wanted / chunk_size;
    stream.fill(end - start + 1,
                std::min(chunks, window / sealed_chunk_size) * sealed_chunk_size + 1);
  }
}

bool Reader::verifies(const Layout& layout, uint64_t chunk, bool as_last) const {
  std::vector<uint8_t> sealed(layout.run(chunk, 1).sealed_size());
  payload()(chunk * sealed_chunk_size, sealed);
  return has_right_tag(key().bytes, nonce_of(chunk, as_last), sealed);
}

bool Reader::is_misplaced(const Layout& layout, uint64_t chunk) const {
  return layout.run(chunk, 1).size == chunk_size && verifies(layout, chunk, chunk != layout.last);
}

// Anyone can cut a file, so its size means nothing until its last chunk has said that it is.
void Reader::check_end(const Layout& layout) {
  if (layout.last == layout.chunks) fail_for_missing_chunk(layout.last);
  if (!end_verified_ && !verifies(layout, layout.last, true)) {
    fail_for_chunk(layout.last, true, is_misplaced(layout, layout.last));
  }
  end_verified_ = true;
}

uint64_t Reader::size() {
  key();
  const Layout layout = whole_layout();
  check_end(layout);
  return layout.plain_size;
}

void Reader::read(const Output& to, const Order& order, size_t& done) {
  done = 0;
  key();
  if (to.size == 0) return;
  if (!to.on_host() || to.size > small_read) return read_directly(to, order, done);
  wait_for_turn(order, MemoryKinds().add(to));
  read_through_cache(to, done);
}

void Reader::read_directly(const Output& to, const Order& order, size_t& done) {
  const Layout layout = seekable_ ? whole_layout() : advance_stream(to.size);
  const uint64_t start = position_;
  // Returns the first chunk that fails. The position ends up before it.
  const auto open_up_to = [&](uint64_t end, const Layout& as) {
    const auto bad = open_ranges(
        key(), payload(), as, {{position_, to.slice(position_ - start, end - position_)}}, order);
    position_ = bad ? std::max(position_, *bad * chunk_size) : end;
    done = position_ - start;
    return bad;
  };
  const uint64_t end =
      start + std::min<uint64_t>(to.size, layout.plain_size - std::min(start, layout.plain_size));
  if (const auto bad = open_up_to(end, layout)) {
    const bool at_end = *bad == layout.last;
    const bool misplaced = is_misplaced(layout, *bad);
    if (misplaced) {
      open_up_to(std::min(end, (*bad + 1) * chunk_size),
                 {layout.chunks, layout.plain_size, at_end ? Layout::unknown : *bad});
    }
    fail_for_chunk(*bad, at_end, misplaced);
  }
  if (layout.last == Layout::unknown || position_ < layout.plain_size) return;
  if (done != 0) end_verified_ = true;
  check_end(layout);
}

void Reader::read_through_cache(const Output& to, size_t& done) {
  while (done < to.size) {
    if (position_ - cache_start_ >= cache_size_) {
      if (done != 0 && !seekable_) return;
      cache_.resize(seekable_ ? std::clamp<uint64_t>(whole_layout().plain_size, 1, chunk_size)
                              : chunk_size);
      cache_start_ = position_;
      cache_size_ = 0;
      size_t size = 0;
      try {
        read_directly(
            {cache_.data(), std::min<size_t>(cache_.size(), chunk_size - position_ % chunk_size)},
            {}, size);
      } catch (const std::exception&) {
        position_ = cache_start_;
        throw;
      }
      position_ = cache_start_;
      cache_size_ = size;
      if (size == 0) return;
    }
    const size_t at = position_ - cache_start_;
    const size_t size = std::min(to.size - done, cache_size_ - at);
    std::memcpy(to.data + done, &cache_[at], size);
    position_ += size;
    done += size;
  }
}

void Reader::read_ranges(std::vector<Range> ranges, const Order& order) {
  key();
  std::erase_if(ranges, [](const Range& range) { return range.to.size == 0; });
  if (seekable_) {
    const Layout layout = whole_layout();
    for (const Range& range : ranges) {
      if (range.offset <= layout.plain_size && range.to.size <= layout.plain_size - range.offset)
        continue;
      check_end(layout);
      fail_past_the_end(range);
    }
    if (const auto bad = open_ranges(key(), payload(), layout, std::move(ranges), order)) {
      fail_for_chunk(*bad, *bad == layout.last, is_misplaced(layout, *bad));
    }
    return;
  }
  std::ranges::sort(ranges, {}, &Range::offset);
  for (const Range& range : ranges) {
    seek(range.offset);
    for (size_t at = 0, size = 0; at < range.to.size; at += size) {
      read(range.to.from(at), order, size);
      if (size == 0) fail_past_the_end(range);
    }
  }
}

void Reader::rekey(const KeySet& keys, const Sink& sink) {
  size();
  const std::string new_header = rewrap_file_key(header(), file_key_.value(), keys);
  FileEncoder encoder(sink, armored_);
  encoder.write(as_bytes(new_header));
  const ReadSome rest = stream_source(seekable_.value(), parsed_.size);
  std::vector<uint8_t> piece(std::min<uint64_t>(seekable_.value().size, mib));
  while (const size_t length = rest(piece)) encoder.write(Bytes(piece).first(length));
  encoder.finish();
}

}  // namespace gpucrypt::age
