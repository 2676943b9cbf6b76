// Authenticated encryption. A sealed message is its ciphertext, then its tag.
#include <bit>
#include <cstring>
#include <optional>
#include <string_view>

#include "arguments.h"

namespace gpucrypt::python {
namespace {

constexpr size_t tag_size = 16;

// `out` becomes what the caller gets for the message.
gpucrypt_aead_item item_for(Arguments& arguments, bool sealing, const Memory& in, const Memory& key,
                            const Memory& nonce, const Memory& aad, nb::object& out) {
  if (!sealing && in.size < tag_size) {
    refuse("a sealed message has at least 16 bytes, not " + std::to_string(in.size));
  }
  const size_t size = sealing ? in.size : in.size - tag_size;
  uint8_t* to = arguments.result(out, sealing ? size + tag_size : size);
  return {key.data, key.size, nonce.data, nonce.size, aad.data,
          aad.size, in.data,  to,         size,       (sealing ? to : in.data) + size,
          tag_size};
}

nb::object crypt(bool sealing, nb::handle data, nb::handle key, nb::handle nonce,
                 nb::handle algorithm, nb::handle aad, nb::object out) {
  Arguments arguments;
  const char* name = c_text(algorithm);
  const Memory in = arguments.input(data, "the data");
  const gpucrypt_aead_item item = item_for(
      arguments, sealing, in, arguments.input(key, "the key"), arguments.input(nonce, "the nonce"),
      aad.is_none() ? Memory() : arguments.input(aad, "aad"), out);
  const gpucrypt_order* order = arguments.order();
  run([&] {
    return sealing ? library.seal(name, &item, order) : library.open(name, &item, nullptr, order);
  });
  return out;
}

Items column(nb::handle sequence, size_t count, const char* what) {
  Items items(sequence);
  if (items.size() != count) {
    refuse("there are " + std::to_string(count) + " messages but " + std::to_string(items.size()) +
           " " + what);
  }
  return items;
}

// An argument that is one for all of a batch, or a list.
class OneOrEach {
 public:
  OneOrEach(Arguments& arguments, nb::handle given, size_t count, const char* name,
            const char* plural)
      : arguments_(arguments), name_(name) {
    if (PyList_Check(given.ptr()) || PyTuple_Check(given.ptr())) {
      each_ = column(given, count, plural);
    } else {
      one_ = arguments.input(given, name);
    }
  }
  bool is_one() const { return !each_; }
  Memory operator[](Py_ssize_t index) const {
    return each_ ? arguments_.input((*each_)[index], {name_, index}) : one_;
  }

 private:
  Arguments& arguments_;
  const char* name_;
  std::optional<Items> each_;
  Memory one_;
};

// Finds a key and nonce that come twice, in time that grows only with their number.
class NonceCheck {
 public:
  explicit NonceCheck(size_t count) : table_(std::bit_ceil(2 * count)) { seen_.reserve(count); }
  NonceCheck(const NonceCheck&) = delete;
  NonceCheck& operator=(const NonceCheck&) = delete;
  ~NonceCheck() {
    for (std::string& copy : fetched_) explicit_bzero(copy.data(), copy.size());
  }

  void add(Arguments& arguments, const Memory& key, const Memory& nonce) {
    const Pair pair = {on_host(arguments, key), on_host(arguments, nonce)};
    const std::hash<std::string_view> hash;
    for (size_t at = hash(pair.nonce) + (key.size == 0 ? 0 : 3 * hash(pair.key));; ++at) {
      size_t& entry = table_[at & (table_.size() - 1)];
      if (entry == 0) {
        seen_.push_back(pair);
        entry = seen_.size();
        return;
      }
      if (seen_[entry - 1] == pair) {
        refuse("messages " + std::to_string(entry - 1) + " and " + std::to_string(seen_.size()) +
               " have the same key and nonce, which would reveal both");
      }
    }
  }

 private:
  struct Pair {
    std::string_view key;
    std::string_view nonce;
    bool operator==(const Pair&) const = default;
  };

  std::string_view on_host(Arguments& arguments, const Memory& memory) {
    if (!memory.on_gpu) return {reinterpret_cast<const char*>(memory.data), memory.size};
    // The library refuses any that is longer.
    std::string& copy = fetched_.emplace_front(std::min<size_t>(memory.size, 256), '\0');
    const gpucrypt_order* order = arguments.order();
    run([&] { return library.copy(memory.data, copy.data(), copy.size(), order); });
    return copy;
  }

  std::vector<size_t> table_;  // one more than a place in `seen_`
  std::vector<Pair> seen_;
  std::forward_list<std::string> fetched_;
};

nb::list crypt_batch(bool sealing, nb::handle given_messages, nb::handle key,
                     nb::handle given_nonces, nb::handle algorithm, nb::handle aad,
                     nb::handle out) {
  Arguments arguments;
  const char* name = c_text(algorithm);
  const Items messages(given_messages);
  const size_t count = messages.size();
  const OneOrEach keys(arguments, key, count, "key", "keys");
  const Items nonces = column(given_nonces, count, "nonces");
  const OneOrEach aads(arguments, aad.is_none() ? arguments.hold(nb::bytes("")) : aad, count, "aad",
                       "values of aad");
  const auto outputs = out.is_none() ? std::nullopt : std::optional(column(out, count, "outputs"));

  NonceCheck nonce_check(sealing ? count : 0);
  std::vector<gpucrypt_aead_item> items(count);
  std::vector<nb::object> results(count, nb::none());
  for (Py_ssize_t i = 0; i < static_cast<Py_ssize_t>(count); ++i) {
    const Memory in = arguments.input(messages[i], {"message", i});
    const Memory its_key = keys[i];
    const Memory nonce = arguments.input(nonces[i], {"nonce", i});
    if (outputs) results[i] = nb::borrow((*outputs)[i]);
    items[i] = item_for(arguments, sealing, in, its_key, nonce, aads[i], results[i]);
    if (sealing) nonce_check.add(arguments, keys.is_one() ? Memory() : its_key, nonce);
  }

  std::vector<uint8_t> verdicts(count, sealing ? 1 : 0);
  const gpucrypt_order* order = arguments.order();
  const gpucrypt_status status = without_gil([&] {
    return sealing ? library.seal_batch(name, items.data(), count, order)
                   : library.open_batch(name, items.data(), count, verdicts.data(), order);
  });
  if (status != GPUCRYPT_ERROR_AUTHENTICATION) check(status);
  nb::list list;
  for (size_t i = 0; i < count; ++i) list.append(verdicts[i] != 0 ? results[i] : nb::none());
  if (status == GPUCRYPT_OK) return list;
  const nb::object type = imported("gpucrypt._errors", "BatchAuthenticationError");
  PyErr_SetObject(type.ptr(), type(list).ptr());
  throw nb::python_error();
}

}  // namespace

void bind_aead(nb::module_& module) {
  module.def("crypt", crypt, nb::arg(), any, any, any, any, any, any);
  module.def("crypt_batch", crypt_batch, nb::arg(), any, any, any, any, any, any);
}

}  // namespace gpucrypt::python
