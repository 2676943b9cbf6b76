// The library's age writer, with a buffer for small writes, and its output files.
#include <fcntl.h>

#include <cstring>

#include "arguments.h"
#include "keys.h"
#include "turn.h"

namespace gpucrypt::python {
namespace {

constexpr size_t buffer_size = 4 * GPUCRYPT_AGE_CHUNK_SIZE;
constexpr size_t small_write = GPUCRYPT_AGE_CHUNK_SIZE / 4;

const gpucrypt_order own_stream = {per_thread_stream, 0};

int write_all(void* sink, const void* buffer, size_t size) {
  return static_cast<Callback*>(sink)->call(
      [&](const nb::object& function) { function(nb::bytes(buffer, size)); });
}

class Writer {
 public:
  // `sink` is a descriptor, or a function that takes bytes.
  Writer(Keys& keys, nb::handle sink, bool armor) {
    const bool is_descriptor = PyLong_Check(sink.ptr());
    const int descriptor = is_descriptor ? nb::cast<int>(sink) : -1;
    const unsigned flags = armor ? GPUCRYPT_AGE_ARMOR : 0;
    sink_.function = nb::borrow(sink);
    gpucrypt_age_writer* made = nullptr;
    const gpucrypt_status status = without_gil([&] {
      return is_descriptor
                 ? library.age_writer_to_descriptor(&made, keys.set.get(), descriptor, flags)
                 : library.age_writer_to_stream(&made, keys.set.get(), write_all, &sink_, flags);
    });
    writer_.reset(made);
    keys.prompt.check(GPUCRYPT_OK);
    sink_.check(status);
    nonce_ = new_bytes(GPUCRYPT_AGE_NONCE_SIZE);
    check(library.age_writer_nonce(made, data_of(nonce_)));
  }
  ~Writer() { wipe_buffer(); }

  const nb::bytes& nonce() const { return nonce_; }
  uint64_t tell() const { return size_; }

  size_t write(nb::handle data) {
    Arguments arguments;
    const Memory in = arguments.input(data, "the data");
    const gpucrypt_order* order = arguments.order();
    const std::lock_guard guard(turn_);
    require_usable();
    if (in.on_gpu || in.size > small_write || in.size > buffer_size - buffer_.size()) {
      pass_on({{}, {in.data, in.size}}, order);
    } else {
      // It never moves, which would leave a copy that is not wiped.
      buffer_.reserve(buffer_size);
      buffer_.insert(buffer_.end(), in.data, in.data + in.size);
    }
    size_ += in.size;
    return in.size;
  }

  void write_pieces(nb::handle given) {
    Arguments arguments;
    const Items items(given);
    std::vector<gpucrypt_message> pieces(1);
    size_t size = 0;
    for (size_t i = 0; i < items.size(); ++i) {
      const Memory in = arguments.input(items[i], {"piece", static_cast<Py_ssize_t>(i)});
      pieces.push_back({in.data, in.size});
      size += in.size;
    }
    const gpucrypt_order* order = arguments.order();
    const std::lock_guard guard(turn_);
    require_usable();
    pass_on(std::move(pieces), order);
    size_ += size;
  }

  void finish() {
    const std::lock_guard guard(turn_);
    require_usable();
    pass_on({{}}, nullptr);
    failed_ = true;
    sink_.run([&] { return library.age_writer_finish(writer_.get(), order_for_host_data()); });
  }

  void close() {
    const std::lock_guard guard(turn_);
    wipe_buffer();
    free_without_gil(writer_);
    sink_.function.reset();
  }

 private:
  void require_usable() const {
    if (!writer_) raise(PyExc_ValueError, "I/O operation on closed file");
    if (forks_ != fork_count) {
      // Parent and child would seal different chunks under one key and number.
      raise(imported("io", "UnsupportedOperation").ptr(),
            "a file cannot be written on in a forked child");
    }
    if (failed_) raise(PyExc_OSError, "the file cannot be completed: an earlier write failed");
  }

  // The chunk that the library holds back may be on the GPU.
  const gpucrypt_order* order_for_host_data() const { return used_gpu_ ? &own_stream : nullptr; }

  // The first piece is left free for the buffer.
  void pass_on(std::vector<gpucrypt_message> pieces, const gpucrypt_order* order) {
    pieces[0] = {buffer_.data(), buffer_.size()};
    used_gpu_ |= order != nullptr;
    if (order == nullptr) order = order_for_host_data();
    failed_ = true;
    sink_.run([&] {
      return library.age_writer_write_pieces(writer_.get(), pieces.data(), pieces.size(), order);
    });
    failed_ = false;
    wipe_buffer();
  }

  void wipe_buffer() {
    if (!buffer_.empty()) explicit_bzero(buffer_.data(), buffer_.size());
    buffer_.clear();
  }

  Turn turn_;
  Callback sink_;
  Owned<gpucrypt_age_writer> writer_{nullptr, library.age_writer_free};
  nb::bytes nonce_;
  std::vector<uint8_t> buffer_;
  uint64_t size_ = 0;
  unsigned forks_ = fork_count;
  bool used_gpu_ = false;
  bool failed_ = false;
};

// Its owner uses it on one thread at a time.
class Output {
 public:
  Output(const nb::bytes& path, bool exclusive) {
    const char* name = path.c_str();
    const unsigned flags = exclusive ? GPUCRYPT_OUTPUT_EXCLUSIVE : 0;
    gpucrypt_output* made = nullptr;
    run([&] { return library.output_new(&made, AT_FDCWD, name, flags); });
    output_.reset(made);
  }

  int descriptor() const { return library.output_descriptor(output_.get()); }

  void commit() {
    run([&] { return library.output_commit(output_.get()); });
  }

  void close() { free_without_gil(output_); }

 private:
  Owned<gpucrypt_output> output_{nullptr, library.output_free};
};

}  // namespace

void bind_writer(nb::module_& module) {
  nb::class_<Writer>(module, "Writer")
      .def(nb::init<Keys&, nb::handle, bool>())
      .def("nonce", &Writer::nonce)
      .def("tell", &Writer::tell)
      .def("write", &Writer::write, any)
      .def("write_pieces", &Writer::write_pieces)
      .def("finish", &Writer::finish)
      .def("close", &Writer::close);
  nb::class_<Output>(module, "Output")
      .def(nb::init<const nb::bytes&, bool>())
      .def("descriptor", &Output::descriptor)
      .def("commit", &Output::commit)
      .def("close", &Output::close);
}

}  // namespace gpucrypt::python
