// Key objects, and calls on pages. A page is one row of an array.
#include <array>

#include "in_flight.h"

namespace gpucrypt::python {
namespace {

constexpr size_t nonce_size = 12;
constexpr size_t tag_size = 16;

// Gathers and checks the arrays of one call.
class PageCall {
 public:
  // The plaintext side has any number of rows if there is an index.
  PageCall(nb::handle in, const char* name, nb::handle index, bool reads_plaintext) {
    release_finished();
    const Memory& from = add(in, name);
    if (from.dimensions < 2) {
      refuse(Name(name) + " needs a row for each page: reshape it to (pages, page size)");
    }
    pages_.in = from.data;
    pages_.in_stride = stride_of(from, name);
    pages_.page_size = from.row_size;
    pages_.count = from.rows;
    if (index.is_none()) return;
    const Memory& entries = add(index, "index");
    if (!entries.holds_signed_integers || entries.dimensions != 1 || !entries.is_contiguous() ||
        (entries.item_size != 4 && entries.item_size != 8)) {
      refuse("index must be a contiguous array of int32 or int64, with one axis");
    }
    if (reads_plaintext) {
      pages_.index_rows = std::exchange(pages_.count, entries.rows);
    } else {
      require_rows(entries.rows, "index");
    }
    pages_.index = entries.data;
    pages_.index_size = entries.item_size;
    scatters_ = !reads_plaintext;
  }

  size_t count() const { return pages_.count; }

  void set_out(nb::handle out, size_t row_size) {
    Memory to = add(out, "out");
    require_writable(to, "out");
    if (scatters_) {
      pages_.index_rows = to.dimensions < 2 && row_size != 0 ? to.size / row_size : to.rows;
    }
    pages_.out_stride = shaped(to, scatters_ ? pages_.index_rows : count(), row_size, "out");
    pages_.out = to.data;
  }
  void set_out(nb::handle out) { set_out(out, pages_.page_size); }

  void set_new_out(const nb::bytes& out) { pages_.out = data_of(out); }

  void set_aead(nb::handle nonces, nb::handle tags, nb::handle aad, bool writes_tags) {
    const Memory& its_nonces = add(nonces, "nonces");
    pages_.nonce_stride = shaped(its_nonces, count(), nonce_size, "nonces");
    pages_.nonces = its_nonces.data;
    const Memory& its_tags = add(tags, "tags");
    if (writes_tags) require_writable(its_tags, "tags");
    pages_.tag_stride = shaped(its_tags, count(), tag_size, "tags");
    pages_.tags = its_tags.data;
    if (aad.is_none()) return;
    const Memory& its_aad = add(aad, "aad");
    require_rows(its_aad.rows, "aad");
    if (its_aad.size == 0) return;
    pages_.aad_stride = stride_of(its_aad, "aad");
    pages_.aad = its_aad.data;
    pages_.aad_size = its_aad.row_size;
  }

  void set_verdicts(nb::handle verdicts) {
    const Memory& to = add(verdicts, "verdicts");
    require_writable(to, "verdicts");
    if (!to.is_contiguous() || to.size != count() || to.item_size != 1) {
      refuse("verdicts must be contiguous, with one uint8 or bool for each page");
    }
    pages_.verdicts = to.data;
  }

  template <class First>
  void run(gpucrypt_status (*function)(First, const gpucrypt_pages*, const gpucrypt_order*),
           First first, bool wait) {
    wait = wait || !arguments_.share_a_stream();
    const gpucrypt_order* order = arguments_.order(wait ? 0 : GPUCRYPT_ASYNC);
    const gpucrypt_status status = without_gil([&] { return function(first, &pages_, order); });
    // Verdicts report wrong tags in the same way wherever the pages are.
    if (status != GPUCRYPT_ERROR_AUTHENTICATION || pages_.verdicts == nullptr) check(status);
    if (!wait && order != nullptr) keep_until_done({arrays_.data(), array_count_}, *order);
  }

 private:
  const Memory& add(nb::handle object, const char* name) {
    return arrays_.at(array_count_++) = arguments_.array(object, name);
  }

  void require_rows(size_t rows, const char* name) const {
    if (rows == count()) return;
    refuse(Name(name) + " has " + std::to_string(rows) + " rows, but there are " +
           std::to_string(count()) + " pages");
  }

  // The library would take a stride of 0 for rows that lie back to back.
  static size_t stride_of(const Memory& array, const char* name) {
    if (!array.rows_are_contiguous || array.row_stride < static_cast<int64_t>(array.row_size)) {
      refuse(Name(name) +
             " has rows that are not contiguous, overlap or run backwards: copy it "
             "first, with .contiguous() or ascontiguousarray()");
    }
    return array.row_stride;
  }

  // The stride of an array that must have this shape, or be flat and of that size.
  static size_t shaped(const Memory& array, size_t rows, size_t row_size, const char* name) {
    if (array.rows == rows && array.row_size == row_size) return stride_of(array, name);
    if (array.dimensions < 2 && array.is_contiguous() &&
        array.size == __uint128_t{rows} * row_size) {
      return row_size;
    }
    const auto describe = [](size_t count, size_t size) {
      return std::to_string(count) + " rows of " + std::to_string(size) + " bytes";
    };
    refuse(Name(name) + " must have " + describe(rows, row_size) + ", not " +
           describe(array.rows, array.row_size));
  }

  Arguments arguments_;
  gpucrypt_pages pages_{};
  std::array<Memory, 7> arrays_;
  size_t array_count_ = 0;
  bool scatters_ = false;
};

class Key {
 public:
  Key(nb::handle secret, nb::handle algorithm) {
    const char* name = c_text(algorithm);
    Arguments arguments;
    const Memory bytes = arguments.input(secret, "the key");
    const gpucrypt_order* order = arguments.order();
    gpucrypt_key* key = nullptr;
    run([&] { return library.key_new(&key, name, bytes.data, bytes.size, order); });
    key_.reset(key);
  }

  void seal(nb::handle pages, nb::handle nonces, nb::handle out, nb::handle tags, nb::handle aad,
            nb::handle index) const {
    PageCall call(pages, "pages", index, true);
    call.set_out(out);
    call.set_aead(nonces, tags, aad, true);
    call.run<const gpucrypt_key*>(library.seal_pages, key_.get(), false);
  }

  void open(nb::handle sealed, nb::handle nonces, nb::handle tags, nb::handle out,
            nb::handle verdicts, nb::handle aad, nb::handle index) const {
    PageCall call(sealed, "sealed", index, false);
    call.set_out(out);
    call.set_aead(nonces, tags, aad, false);
    if (!verdicts.is_none()) call.set_verdicts(verdicts);
    call.run<const gpucrypt_key*>(library.open_pages, key_.get(), verdicts.is_none());
  }

 private:
  Owned<gpucrypt_key> key_{nullptr, library.key_free};
};

// Without `out`, it waits and gives the digests back to back.
nb::object digest_pages(nb::handle pages, nb::handle algorithm, size_t digest_size, nb::object out,
                        nb::handle index) {
  PageCall call(pages, "pages", index, true);
  const bool wait = out.is_none();
  if (wait) {
    if (call.count() > SIZE_MAX / digest_size) refuse("there are too many pages");
    const nb::bytes digests = new_bytes(call.count() * digest_size);
    call.set_new_out(digests);
    out = digests;
  } else {
    call.set_out(out, digest_size);
  }
  call.run(library.digest_pages, c_text(algorithm), wait);
  return out;
}

void synchronize(nb::handle array) {
  Arguments arguments;
  if (is_pinned(arguments.array(array, "the array"))) {
    refuse("an array in pinned memory names no stream to wait for: pass one that is on the GPU");
  }
  const gpucrypt_order* order = arguments.order();
  if (order != nullptr) run([&] { return library.synchronize(order->stream); });
  release_finished();
}

}  // namespace

void bind_pages(nb::module_& module) {
  nb::class_<Key>(module, "Key")
      .def(nb::init<nb::handle, nb::handle>(), any, any)
      .def("seal", &Key::seal, any, any, any, any, any, any)
      .def("open", &Key::open, any, any, any, any, any, any, any);
  module.def("digest_pages", digest_pages, any, any, nb::arg(), any, any);
  module.def("synchronize", synchronize, any);
}

}  // namespace gpucrypt::python
