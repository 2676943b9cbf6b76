// The library's age reader, with a buffer for lines and small reads.
#include <algorithm>
#include <cstring>

#include "arguments.h"
#include "keys.h"
#include "turn.h"

namespace gpucrypt::python {
namespace {

constexpr size_t chunk_size = GPUCRYPT_AGE_CHUNK_SIZE;
constexpr size_t largest_window = 16 * chunk_size;
constexpr size_t no_limit = SIZE_MAX;

int read_at(void* source, uint64_t offset, void* buffer, size_t size) {
  return static_cast<Callback*>(source)->call([&](const nb::object& function) {
    const nb::bytes bytes = as_bytes(function(offset, size), size);
    if (bytes.size() != size) {
      fail(GPUCRYPT_ERROR_AUTHENTICATION, "the file was cut short while it was open");
    }
    std::memcpy(buffer, bytes.data(), size);
  });
}

int read_some(void* source, void* buffer, size_t size, size_t* done) {
  return static_cast<Callback*>(source)->call([&](const nb::object& function) {
    const nb::bytes bytes = as_bytes(function(size), size);
    std::memcpy(buffer, bytes.data(), *done = bytes.size());
  });
}

size_t limit_of(Py_ssize_t size) { return size < 0 ? no_limit : size; }

nb::bytes joined(const nb::list& pieces) {
  return nb::borrow<nb::bytes>(nb::bytes("").attr("join")(pieces));
}

class Reader {
 public:
  // `source` is a descriptor, a function of an offset and a size if there is a `size`, or else a
  // function of a size.
  Reader(nb::handle source, nb::handle size) {
    gpucrypt_age_reader* made = nullptr;
    if (PyLong_Check(source.ptr())) {
      const int descriptor = nb::cast<int>(source);
      run([&] { return library.age_reader_from_descriptor(&made, descriptor); });
    } else if (source_.function = nb::borrow(source); size.is_none()) {
      source_.run([&] { return library.age_reader_from_stream(&made, read_some, &source_); });
    } else {
      const auto bytes = nb::cast<uint64_t>(size);
      source_.run(
          [&] { return library.age_reader_from_seekable(&made, read_at, &source_, bytes); });
    }
    reader_.reset(made);
    seekable_ = (library.age_reader_traits(made) & GPUCRYPT_AGE_SEEKABLE) != 0;
  }
  ~Reader() { explicit_bzero(buffer_.data(), buffer_.size()); }

  void unlock(Keys& keys) {
    const auto guard = enter();
    keys.prompt.run([&] { return library.age_reader_unlock(reader_.get(), keys.set.get()); });
  }

  void close() {
    const std::lock_guard guard(turn_);
    drop_buffer();
    explicit_bzero(buffer_.data(), buffer_.size());
    buffer_ = {};
    free_without_gil(reader_);
    source_.function.reset();
  }

  bool seekable() const { return seekable_; }

  nb::bytes nonce() {
    const auto guard = enter();
    nb::bytes result = new_bytes(GPUCRYPT_AGE_NONCE_SIZE);
    check(library.age_reader_nonce(reader_.get(), data_of(result)));
    return result;
  }

  uint64_t size() {
    const auto guard = enter();
    source_.check(find_size());
    return size_;
  }

  uint64_t tell() {
    const auto guard = enter();
    return position_;
  }

  void seek(uint64_t position) {
    const auto guard = enter();
    move_to(position);
  }

  nb::bytes read(Py_ssize_t size) {
    const size_t limit = limit_of(size);
    if (!turn_.is_taken() && limit != 0 && limit <= ahead()) return take(limit);
    const auto guard = enter();
    return all_or_nothing([&] {
      // The size is not known for a stream, and is not to be trusted for a damaged file.
      size_t step = largest_window;
      if (seekable_ && limit > step) {
        const gpucrypt_status status = find_size();
        if (status != GPUCRYPT_ERROR_AUTHENTICATION) source_.check(status);
        if (status == GPUCRYPT_OK)
          return read_piece(std::min(limit, size_ - std::min(size_, position_)));
      }
      if (limit <= step) return read_piece(limit);
      nb::list pieces;
      for (size_t rest = limit; rest != 0; rest -= step) {
        step = std::min(step, rest);
        const nb::bytes piece = read_piece(step);
        pieces.append(piece);
        if (piece.size() < step) break;
      }
      return joined(pieces);
    });
  }

  // Up to the end of the buffer, which is filled only if it is empty.
  nb::bytes read_buffered(Py_ssize_t size, bool advance) {
    const auto guard = enter();
    if (ahead() == 0 && size != 0) fill();
    const size_t count = std::min(limit_of(size), ahead());
    return advance ? take(count) : nb::bytes(next(), count);
  }

  nb::bytes readline(Py_ssize_t size) {
    size_t limit = limit_of(size);
    if (!turn_.is_taken()) {
      if (const size_t length = line_length(limit)) return take(length);
    }
    const auto guard = enter();
    return all_or_nothing([&] {
      nb::list pieces;
      while (limit != 0 && (ahead() != 0 || fill())) {
        const size_t length = line_length(limit);
        const size_t count = length != 0 ? length : std::min(limit, ahead());
        pieces.append(take(count));
        limit = length != 0 ? 0 : limit - count;
      }
      return joined(pieces);
    });
  }

  size_t readinto(nb::handle out) {
    Arguments arguments;
    const Memory to = arguments.output(out, "the buffer");
    const gpucrypt_order* order = arguments.order();
    const auto guard = enter();
    return all_or_nothing([&] { return read_into(to.data, to.size, order); });
  }

  void read_ranges(nb::handle given_offsets, nb::handle given_buffers) {
    Arguments arguments;
    const Items offsets(given_offsets);
    const Items buffers(given_buffers);
    std::vector<gpucrypt_age_range> ranges(std::min(offsets.size(), buffers.size()));
    for (size_t i = 0; i < ranges.size(); ++i) {
      const Memory to = arguments.output(buffers[i], {"buffer", static_cast<Py_ssize_t>(i)});
      ranges[i] = {nb::cast<uint64_t>(offsets[i]), to.size, to.data};
    }
    const gpucrypt_order* order = arguments.order();
    const auto guard = enter();
    source_.run([&] {
      return library.age_reader_read_ranges(reader_.get(), ranges.data(), ranges.size(), order);
    });
  }

 private:
  std::unique_lock<Turn> enter() {
    std::unique_lock guard(turn_);
    if (!reader_) raise(PyExc_ValueError, "I/O operation on closed file");
    return guard;
  }

  // A failed read leaves the position where it was. A stream cannot go back, so after one that has
  // lost bytes it must not go on as if they had never been there.
  template <class Read>
  std::invoke_result_t<Read> all_or_nothing(Read read) {
    const uint64_t start = position_;
    try {
      return read();
    } catch (const std::exception&) {
      move_to(start);
      throw;
    }
  }

  gpucrypt_status find_size() {
    uint64_t size = 0;
    const auto status = without_gil([&] { return library.age_reader_size(reader_.get(), &size); });
    size_ = size;
    return status;
  }

  size_t ahead() const { return end_ - begin_; }
  const uint8_t* next() const { return buffer_.data() + begin_; }

  void skip(size_t count) {
    begin_ += count;
    position_ += count;
  }

  nb::bytes take(size_t count) {
    nb::bytes result(next(), count);
    skip(count);
    return result;
  }

  // Of a line that ends in the buffer and within the limit, or else 0.
  size_t line_length(size_t limit) const {
    if (ahead() == 0) return 0;
    const void* end = std::memchr(next(), '\n', std::min(limit, ahead()));
    return end == nullptr ? 0 : static_cast<const uint8_t*>(end) - next() + 1;
  }

  void drop_buffer() {
    begin_ = end_ = 0;
    window_ = chunk_size;
    fills_ = 0;
  }

  void move_to(uint64_t position) {
    if (const uint64_t start = position_ - begin_; position >= start && position - start <= end_) {
      begin_ = position - start;
    } else {
      drop_buffer();
    }
    position_ = position;
  }

  gpucrypt_status read_once(uint8_t* to, size_t size, size_t& done, const gpucrypt_order* order) {
    const uint64_t position = position_;
    return without_gil([&] {
      const gpucrypt_status status = library.age_reader_seek(reader_.get(), position);
      return status != GPUCRYPT_OK ? status
                                   : library.age_reader_read(reader_.get(), to, size, &done, order);
    });
  }

  // False at the end. It reads further ahead only while small reads go on in order, so a header
  // brings no more than its own chunks to the host.
  bool fill() {
    begin_ = end_ = 0;
    if (buffer_.size() < window_) {
      explicit_bzero(buffer_.data(), buffer_.size());
      buffer_ = std::vector<uint8_t>(window_);
    }
    size_t done = 0;
    const gpucrypt_status status =
        read_once(buffer_.data(), window_ - position_ % chunk_size, done, nullptr);
    // Damage further on is for the read that meets it.
    source_.check(status == GPUCRYPT_ERROR_AUTHENTICATION && done != 0 ? GPUCRYPT_OK : status);
    end_ = done;
    if (++fills_ >= 4) window_ = std::min(2 * window_, largest_window);
    return done != 0;
  }

  // There is an order if `to` is in GPU memory.
  size_t read_into(uint8_t* to, size_t size, const gpucrypt_order* order) {
    if (order != nullptr && seekable_) drop_buffer();
    size_t done = 0;
    while (done < size) {
      size_t count = std::min(ahead(), size - done);
      if (count != 0) {
        if (order == nullptr) {
          std::memcpy(to + done, next(), count);
        } else {
          run([&] { return library.copy(next(), to + done, count, order); });
        }
        skip(count);
      } else if (order == nullptr && size - done < chunk_size) {
        if (!fill()) break;
      } else {
        drop_buffer();
        source_.check(read_once(to + done, size - done, count, order));
        if (count == 0) break;
        position_ += count;
      }
      done += count;
    }
    return done;
  }

  nb::bytes read_piece(size_t size) {
    nb::bytes piece = new_bytes(size);
    const size_t done = read_into(data_of(piece), size, nullptr);
    return done == size ? piece : nb::bytes(piece.data(), done);
  }

  Turn turn_;
  Callback source_;
  Owned<gpucrypt_age_reader> reader_{nullptr, library.age_reader_free};
  bool seekable_ = false;
  uint64_t size_ = 0;
  uint64_t position_ = 0;  // of the buffer's byte at `begin_`
  std::vector<uint8_t> buffer_;
  size_t begin_ = 0;
  size_t end_ = 0;
  size_t window_ = chunk_size;
  size_t fills_ = 0;  // in a row
};

// Iterates without a Python call for each line. It holds the file, which would close if freed.
struct Lines {
  Reader& reader;
  nb::object reader_object;
  nb::object file;
};

PyObject* next_line(PyObject* self) {
  try {
    nb::bytes line = nb::inst_ptr<Lines>(self)->reader.readline(-1);
    return line.size() == 0 ? nullptr : line.release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  }
}

// A file that keeps its own iterator makes a cycle.
int traverse_lines(PyObject* self, visitproc visit, void* arg) {
  Py_VISIT(Py_TYPE(self));
  if (nb::inst_ready(self)) Py_VISIT(nb::inst_ptr<Lines>(self)->file.ptr());
  return 0;
}

PyType_Slot line_slots[] = {{Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                            {Py_tp_iternext, reinterpret_cast<void*>(next_line)},
                            {Py_tp_traverse, reinterpret_cast<void*>(traverse_lines)},
                            {0, nullptr}};

}  // namespace

void bind_reader(nb::module_& module) {
  const nb::class_<Lines> lines(module, "Lines", nb::type_slots(line_slots));
  nb::class_<Reader>(module, "Reader")
      .def(nb::init<nb::handle, nb::handle>(), any, any)
      .def("unlock", &Reader::unlock)
      .def("close", &Reader::close)
      .def("seekable", &Reader::seekable)
      .def("nonce", &Reader::nonce)
      .def("size", &Reader::size)
      .def("tell", &Reader::tell)
      .def("seek", &Reader::seek)
      .def("read", &Reader::read)
      .def("read_buffered", &Reader::read_buffered)
      .def("readline", &Reader::readline)
      .def("readinto", &Reader::readinto, any)
      .def("read_ranges", &Reader::read_ranges)
      .def("lines", [](Reader& reader, nb::object file) {
        return Lines{reader, nb::find(reader), std::move(file)};
      });
}

}  // namespace gpucrypt::python
