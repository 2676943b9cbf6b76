// The C API's readers and writers.
#include <algorithm>

#include "src/age/api/boundary.h"
#include "src/age/reader.h"
#include "src/age/writer.h"

using gpucrypt::fail;
using gpucrypt::Input;
using gpucrypt::Locator;
using gpucrypt::MemoryKinds;
using gpucrypt::Output;
using namespace gpucrypt::age;

struct gpucrypt_age_reader : Reader {
  using Reader::Reader;
};

struct gpucrypt_age_writer : Writer {
  using Writer::Writer;
};

namespace {

gpucrypt::Order blocking_order(const gpucrypt_order* order, const MemoryKinds& buffers) {
  return gpucrypt::blocking(gpucrypt::api::order_for(order, buffers));
}

// A list is read at once, so it must be ready whatever the order's flags.
void check_list(const void* list, size_t count, const gpucrypt_order* order) {
  const gpucrypt_order blocking = {order != nullptr ? order->stream : nullptr, 0};
  gpucrypt::api::check_batch(list, count, order != nullptr ? &blocking : nullptr);
}

void check_apart(const std::vector<Range>& ranges) {
  std::vector<Input> buffers;
  for (const Range& range : ranges) {
    if (range.to.size != 0) buffers.push_back(range.to);
  }
  std::ranges::sort(buffers, {}, &Input::data);
  if (std::ranges::adjacent_find(buffers, gpucrypt::overlap) != buffers.end()) {
    fail(GPUCRYPT_ERROR_ARGUMENT, "the buffers of two ranges overlap");
  }
}

Sink callback_sink(gpucrypt_stream_writer write, void* sink) {
  if (write == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "the writing function is null");
  return [=](ConstBytes bytes) {
    if (const int number = write(sink, bytes.data(), bytes.size())) fail_io("cannot write", number);
  };
}

template <class MakeSink>
gpucrypt_status new_writer(gpucrypt_age_writer** writer, const gpucrypt_age_keys* keys,
                           unsigned flags, MakeSink make_sink) {
  return guarded([&] {
    gpucrypt_age_writer*& result = required(writer, "the result") = nullptr;
    check_flags(flags, GPUCRYPT_AGE_ARMOR | GPUCRYPT_AGE_VERIFY);
    const Sink sink = make_sink();
    result = new gpucrypt_age_writer(create_file(required(keys, "the set of keys")), sink,
                                     (flags & GPUCRYPT_AGE_ARMOR) != 0,
                                     (flags & GPUCRYPT_AGE_VERIFY) != 0);
  });
}

void write_pieces(Writer& writer, std::span<const gpucrypt_message> pieces,
                  const gpucrypt_order* order) {
  Locator locator;
  MemoryKinds buffers = MemoryKinds().add(writer.pending());
  std::deque<Input> located;
  for (const gpucrypt_message& piece : pieces) {
    if (piece.size != 0)
      buffers.add(located.emplace_back(locator.input(piece.in, piece.size, "the input")));
  }
  writer.write(std::move(located), blocking_order(order, buffers));
}

}  // namespace

gpucrypt_status gpucrypt_age_reader_from_descriptor(gpucrypt_age_reader** reader, int descriptor) {
  return guarded([&] {
    gpucrypt_age_reader*& result = required(reader, "the result") = nullptr;
    const auto seekable = seekable_source(descriptor);
    result = seekable ? new gpucrypt_age_reader(*seekable)
                      : new gpucrypt_age_reader(stream_source(descriptor));
  });
}

gpucrypt_status gpucrypt_age_reader_from_seekable(gpucrypt_age_reader** reader,
                                                  gpucrypt_reader read, void* source,
                                                  uint64_t size) {
  return guarded([&] {
    gpucrypt_age_reader*& result = required(reader, "the result") = nullptr;
    if (read == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "the reading function is null");
    const auto read_at = [=](uint64_t offset, Bytes to) {
      if (const int number = read(source, offset, to.data(), to.size()))
        fail_io("cannot read", number);
    };
    result = new gpucrypt_age_reader(SeekableSource{size, read_at});
  });
}

gpucrypt_status gpucrypt_age_reader_from_stream(gpucrypt_age_reader** reader,
                                                gpucrypt_stream_reader read, void* source) {
  return guarded([&] {
    gpucrypt_age_reader*& result = required(reader, "the result") = nullptr;
    if (read == nullptr) fail(GPUCRYPT_ERROR_ARGUMENT, "the reading function is null");
    result = new gpucrypt_age_reader(ReadSome([=](Bytes to) {
      size_t size = 0;
      if (const int number = read(source, to.data(), to.size(), &size))
        fail_io("cannot read", number);
      if (size > to.size())
        fail(GPUCRYPT_ERROR_ARGUMENT, "the reading function gave too many bytes");
      return size;
    }));
  });
}

unsigned gpucrypt_age_reader_traits(const gpucrypt_age_reader* reader) {
  if (reader == nullptr) return 0;
  return (reader->is_armored() ? GPUCRYPT_AGE_ARMOR : 0) |
         (reader->is_seekable() ? GPUCRYPT_AGE_SEEKABLE : 0) |
         (needs_passphrase(reader->header()) ? GPUCRYPT_AGE_NEEDS_PASSPHRASE : 0);
}

gpucrypt_status gpucrypt_age_reader_nonce(const gpucrypt_age_reader* reader,
                                          uint8_t nonce[GPUCRYPT_AGE_NONCE_SIZE]) {
  return guarded([&] {
    std::ranges::copy(required(reader, "the reader").header().nonce,
                      &required(nonce, "the result"));
  });
}

gpucrypt_status gpucrypt_age_reader_unlock(gpucrypt_age_reader* reader,
                                           const gpucrypt_age_keys* keys) {
  return guarded([&] { required(reader, "the reader").unlock(required(keys, "the set of keys")); });
}

gpucrypt_status gpucrypt_age_reader_size(gpucrypt_age_reader* reader, uint64_t* size) {
  return guarded([&] {
    uint64_t& result = required(size, "the result") = 0;
    result = required(reader, "the reader").size();
  });
}

gpucrypt_status gpucrypt_age_reader_seek(gpucrypt_age_reader* reader, uint64_t offset) {
  return guarded([&] {
    if (offset > INT64_MAX) fail(GPUCRYPT_ERROR_ARGUMENT, "no file has the offset {}", offset);
    required(reader, "the reader").seek(offset);
  });
}

gpucrypt_status gpucrypt_age_reader_read(gpucrypt_age_reader* reader, void* out, size_t size,
                                         size_t* done, const gpucrypt_order* order) {
  return guarded([&] {
    size_t& result = required(done, "the result") = 0;
    const Output to = Locator().output(out, size, "the output");
    required(reader, "the reader").read(to, blocking_order(order, MemoryKinds().add(to)), result);
  });
}

gpucrypt_status gpucrypt_age_reader_read_ranges(gpucrypt_age_reader* reader,
                                                const gpucrypt_age_range* ranges, size_t count,
                                                const gpucrypt_order* order) {
  return guarded([&] {
    Reader& file = required(reader, "the reader");
    check_list(ranges, count, order);
    Locator locator;
    MemoryKinds buffers;
    std::vector<Range> located;
    for (const gpucrypt_age_range& range : std::span(ranges, count)) {
      located.push_back({range.offset, locator.output(range.out, range.size, "a range's buffer")});
      buffers.add(located.back().to);
    }
    check_apart(located);
    file.read_ranges(std::move(located), blocking_order(order, buffers));
  });
}

gpucrypt_status gpucrypt_age_reader_rekey(gpucrypt_age_reader* reader,
                                          const gpucrypt_age_keys* keys, int descriptor) {
  return guarded([&] {
    required(reader, "the reader")
        .rekey(required(keys, "the set of keys"), descriptor_sink(descriptor));
  });
}

void gpucrypt_age_reader_free(gpucrypt_age_reader* reader) { delete reader; }

gpucrypt_status gpucrypt_age_writer_to_descriptor(gpucrypt_age_writer** writer,
                                                  const gpucrypt_age_keys* keys, int descriptor,
                                                  unsigned flags) {
  return new_writer(writer, keys, flags, [&] { return descriptor_sink(descriptor); });
}

gpucrypt_status gpucrypt_age_writer_to_stream(gpucrypt_age_writer** writer,
                                              const gpucrypt_age_keys* keys,
                                              gpucrypt_stream_writer write, void* sink,
                                              unsigned flags) {
  return new_writer(writer, keys, flags, [&] { return callback_sink(write, sink); });
}

gpucrypt_status gpucrypt_age_writer_nonce(const gpucrypt_age_writer* writer,
                                          uint8_t nonce[GPUCRYPT_AGE_NONCE_SIZE]) {
  return guarded([&] {
    std::ranges::copy(required(writer, "the writer").nonce(), &required(nonce, "the result"));
  });
}

gpucrypt_status gpucrypt_age_writer_write(gpucrypt_age_writer* writer, const void* in, size_t size,
                                          const gpucrypt_order* order) {
  const gpucrypt_message piece = {in, size};
  return guarded([&] { write_pieces(required(writer, "the writer"), {&piece, 1}, order); });
}

gpucrypt_status gpucrypt_age_writer_write_pieces(gpucrypt_age_writer* writer,
                                                 const gpucrypt_message* pieces, size_t count,
                                                 const gpucrypt_order* order) {
  return guarded([&] {
    check_list(pieces, count, order);
    write_pieces(required(writer, "the writer"), {pieces, count}, order);
  });
}

gpucrypt_status gpucrypt_age_writer_finish(gpucrypt_age_writer* writer,
                                           const gpucrypt_order* order) {
  return guarded([&] {
    Writer& file = required(writer, "the writer");
    file.finish(blocking_order(order, MemoryKinds().add(file.pending())));
  });
}

void gpucrypt_age_writer_free(gpucrypt_age_writer* writer) { delete writer; }
