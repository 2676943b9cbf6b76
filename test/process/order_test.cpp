// Each argument of each call is in turn still to be written by earlier work on the stream. The
// reordering device runs that work only when it is waited for, so reading too early gives zeros.
#include <deque>
#include <fstream>
#include <functional>
#include <set>

#include "src/runtime/devices/startup.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {
namespace {

constexpr size_t size = 4096;

// Makes a call's arguments, and leaves one of them for the stream to write.
class Arguments {
 public:
  struct Delay {
    size_t index = SIZE_MAX;
    gpucrypt_place place = GPUCRYPT_ORDINARY;
  };

  Arguments(gpucrypt_place place, Delay delay, device::Stream& stream)
      : place_(place), delay_(delay), stream_(stream) {}

  const uint8_t* data(const Data& contents) { return add(contents, place_, true); }
  const uint8_t* data(size_t length) { return data(random_.bytes(length)); }
  const uint8_t* key(size_t length) { return key(random_.bytes(length)); }
  const uint8_t* key(const Data& contents) { return add(contents, GPUCRYPT_ORDINARY, true); }

  template <class T>
  const T* array(const std::vector<T>& items) {
    const auto* first = reinterpret_cast<const uint8_t*>(items.data());
    const Data bytes(first, first + sizeof(T) * items.size());
    return reinterpret_cast<const T*>(add(bytes, GPUCRYPT_ORDINARY, false));
  }

  uint8_t* output(size_t length) { return outputs_.emplace_back(place_, Data(length)).data(); }

  size_t count() const { return count_; }

  Data results() const {
    Data all;
    for (const Placed& each : outputs_) {
      const Data bytes = each.read();
      all.insert(all.end(), bytes.begin(), bytes.end());
    }
    return all;
  }

  // Comes last, since making an argument waits for the stream.
  void enqueue_producer() {
    if (source_ != nullptr) stream_.copy(target_, source_->data(), source_->size());
  }

 private:
  const uint8_t* add(const Data& contents, gpucrypt_place place, bool may_be_on_gpu) {
    if (count_++ != delay_.index) return inputs_.emplace_back(place, contents).data();
    place = delay_.place == GPUCRYPT_GPU && !may_be_on_gpu ? GPUCRYPT_PINNED : delay_.place;
    source_ = &inputs_.emplace_back(GPUCRYPT_GPU, contents);
    return target_ = inputs_.emplace_back(place, Data(contents.size())).data();
  }

  gpucrypt_place place_;
  Delay delay_;
  device::Stream& stream_;
  Random random_{"order"};
  std::deque<Placed> inputs_;
  std::deque<Placed> outputs_;
  size_t count_ = 0;
  const Placed* source_ = nullptr;
  uint8_t* target_ = nullptr;
};

using Order = const gpucrypt_order*;
using Invocation = std::function<gpucrypt_status(Order)>;

struct Call {
  const char* function;
  const char* algorithm;
  Invocation (*prepare)(const char* algorithm, Arguments& arguments);
  bool has_output = true;
};

void PrintTo(const Call& call, std::ostream* out) { *out << call.function; }

Invocation copy(const char* /*algorithm*/, Arguments& a) {
  return std::bind_front(gpucrypt_copy, a.data(size), a.output(size), size);
}

Invocation probe(const char* /*algorithm*/, Arguments& a) {
  return std::bind_front(gpucrypt_probe, a.data(size), a.output(size), size);
}

Invocation crypt(const char* cipher, Arguments& a) {
  return std::bind_front(gpucrypt_crypt, cipher, GPUCRYPT_DECRYPT, a.key(32), 32, a.key(16), 16,
                         a.data(size), a.output(size), size);
}

Invocation keystream(const char* cipher, Arguments& a) {
  return std::bind_front(gpucrypt_keystream, cipher, a.key(32), 32, a.key(16), 16, a.output(size),
                         size);
}

Invocation xts_sectors(const char* cipher, Arguments& a) {
  return std::bind_front(gpucrypt_xts_sectors, cipher, GPUCRYPT_DECRYPT, a.key(32), 32, 7, 512,
                         a.data(size), a.output(size), size);
}

Invocation cbc_batch(const char* cipher, Arguments& a) {
  std::vector<gpucrypt_cbc_item> items(2);
  for (auto& item : items) item = {a.key(16), a.data(size), a.output(size), size};
  return std::bind_front(gpucrypt_cbc_encrypt_batch, cipher, a.key(32), 32, a.array(items), 2);
}

Invocation cipher_update(const char* cipher, Arguments& a) {
  return [cipher, in = a.data(size + 5), out = a.output(size + 16)](Order order) {
    const Data key(32, 1);
    gpucrypt_cipher* context = nullptr;
    size_t written = 0;
    EXPECT_OK(
        gpucrypt_cipher_new(&context, cipher, GPUCRYPT_ENCRYPT, key.data(), 32, key.data(), 16, 1));
    const auto status = gpucrypt_cipher_update(context, in, out, size + 5, &written, order);
    EXPECT_OK(gpucrypt_cipher_final(context, out + written, &written));
    gpucrypt_cipher_free(context);
    return status;
  };
}

const gpucrypt_aead_item* items_to_seal(Arguments& a, size_t count, size_t length) {
  std::vector<gpucrypt_aead_item> items(count);
  for (auto& item : items) {
    item = {a.key(32),        32,     a.key(12),    12, a.data(20), 20, a.data(length),
            a.output(length), length, a.output(16), 16};
  }
  return a.array(items);
}

const gpucrypt_aead_item* items_to_open(const char* aead, Arguments& a, size_t count) {
  const Data key(32, 1);
  Data sealed(size, 2);
  Data tag(16);
  gpucrypt_aead_item item = {key.data(),    32,   key.data(), 12, key.data(), 32, sealed.data(),
                             sealed.data(), size, tag.data(), 16};
  EXPECT_OK(gpucrypt_seal(aead, &item, nullptr));
  std::vector<gpucrypt_aead_item> items(count);
  for (auto& each : items) {
    each = {a.key(key),
            32,
            a.key(key),
            12,
            a.data(key),
            32,
            a.data(sealed),
            a.output(size),
            size,
            const_cast<uint8_t*>(a.data(tag)),
            16};
  }
  return a.array(items);
}

Invocation seal(const char* aead, Arguments& a) {
  return std::bind_front(gpucrypt_seal, aead, items_to_seal(a, 1, size));
}

Invocation seal_batch(const char* aead, Arguments& a) {
  return std::bind_front(gpucrypt_seal_batch, aead, items_to_seal(a, 2, size), 2);
}

Invocation open(const char* aead, Arguments& a) {
  return std::bind_front(gpucrypt_open, aead, items_to_open(aead, a, 1), a.output(1));
}

Invocation open_batch(const char* aead, Arguments& a) {
  return std::bind_front(gpucrypt_open_batch, aead, items_to_open(aead, a, 2), 2, a.output(2));
}

template <bool IsAad>
Invocation aead_piece(const char* aead, Arguments& a) {
  return [aead, in = a.data(size), out = a.output(size + 16)](Order order) {
    const Data key(32, 1);
    gpucrypt_aead* context = nullptr;
    EXPECT_OK(gpucrypt_aead_new(&context, aead, GPUCRYPT_ENCRYPT, key.data(), 32, key.data(), 12));
    const auto status = IsAad ? gpucrypt_aead_aad(context, in, size, order)
                              : gpucrypt_aead_update(context, in, out, size, order);
    EXPECT_OK(gpucrypt_aead_final(context, out + size, 16));
    gpucrypt_aead_free(context);
    return status;
  };
}

const gpucrypt_message* two_messages(Arguments& a) {
  return a.array<gpucrypt_message>({{a.data(size), size}, {a.data(100), 100}});
}

Invocation digest(const char* hash, Arguments& a) {
  return std::bind_front(gpucrypt_digest, hash, a.data(size), size, a.output(32), 32);
}

Invocation digest_batch(const char* hash, Arguments& a) {
  return std::bind_front(gpucrypt_digest_batch, hash, two_messages(a), 2, a.output(64));
}

Invocation digest_rows(const char* hash, Arguments& a) {
  return std::bind_front(gpucrypt_digest_rows, hash, a.data(size),
                         a.array<uint64_t>({1, 100, size}), 2, a.output(64));
}

Invocation hmac_batch(const char* hash, Arguments& a) {
  return std::bind_front(gpucrypt_hmac_batch, hash, a.key(40), 40, two_messages(a), 2,
                         a.output(64));
}

Invocation hash_update(const char* hash, Arguments& a) {
  return [hash, in = a.data(size), out = a.output(32)](Order order) {
    gpucrypt_hash* context = nullptr;
    EXPECT_OK(gpucrypt_hash_new(&context, hash));
    const auto status = gpucrypt_hash_update(context, in, size, order);
    EXPECT_OK(gpucrypt_hash_final(context, out, 32));
    gpucrypt_hash_free(context);
    return status;
  };
}

gpucrypt_pages two_pages(Arguments& a, const uint8_t* in) {
  gpucrypt_pages pages{};
  pages.count = pages.index_rows = 2;
  pages.page_size = size / 2;
  pages.in = in;
  pages.out = a.output(size);
  pages.index = a.key(Data{1, 0, 0, 0, 0, 0, 0, 0});
  pages.index_size = 4;
  return pages;
}

Invocation digest_pages(const char* hash, Arguments& a) {
  return std::bind_front(gpucrypt_digest_pages, hash,
                         a.array<gpucrypt_pages>({two_pages(a, a.data(size))}));
}

// With `IsSecretLate`, it is the making of the key that follows the order.
template <bool IsSecretLate>
Invocation seal_pages(const char* aead, Arguments& a) {
  static const Data fixed(32, 1);
  const uint8_t* secret = IsSecretLate ? a.key(32) : fixed.data();
  gpucrypt_pages pages = two_pages(a, a.data(size));
  pages.nonces = a.key(24);
  pages.aad = a.data(40);
  pages.aad_size = 20;
  pages.tags = a.output(32);
  return [aead, secret, described = a.array<gpucrypt_pages>({pages})](Order order) {
    gpucrypt_key* key = nullptr;
    EXPECT_OK(gpucrypt_key_new(&key, aead, secret, 32, IsSecretLate ? order : nullptr));
    const auto status = gpucrypt_seal_pages(key, described, order);
    gpucrypt_key_free(key);
    return status;
  };
}

Invocation open_pages(const char* aead, Arguments& a) {
  const Data bytes(32, 1);
  gpucrypt_key* made = nullptr;
  EXPECT_OK(gpucrypt_key_new(&made, aead, bytes.data(), 32, nullptr));
  const std::shared_ptr<gpucrypt_key> key(made, gpucrypt_key_free);
  Data sealed(size, 2);
  Data tags(32);
  gpucrypt_pages pages{};
  pages.count = 2;
  pages.page_size = size / 2;
  pages.in = pages.out = sealed.data();
  pages.nonces = bytes.data();
  pages.tags = tags.data();
  EXPECT_OK(gpucrypt_seal_pages(key.get(), &pages, nullptr));
  pages = two_pages(a, a.data(sealed));
  pages.nonces = a.key(bytes);
  pages.tags = const_cast<uint8_t*>(a.data(tags));
  pages.verdicts = a.output(2);
  return [key, described = a.array<gpucrypt_pages>({pages})](Order order) {
    return gpucrypt_open_pages(key.get(), described, order);
  };
}

const Call calls[] = {
    {"gpucrypt_key_new", "chacha20-poly1305", seal_pages<true>},
    {"gpucrypt_seal_pages", "chacha20-poly1305", seal_pages<false>},
    {"gpucrypt_open_pages", "chacha20-poly1305", open_pages},
    {"gpucrypt_digest_pages", "sha256", digest_pages},
    {"gpucrypt_copy", "", copy},
    {"gpucrypt_probe", "", probe},
    {"gpucrypt_crypt", "chacha20", crypt},
    {"gpucrypt_crypt", "aes-256-cbc", crypt},
    {"gpucrypt_crypt", "aes-256-ofb", crypt},
    {"gpucrypt_keystream", "chacha20", keystream},
    {"gpucrypt_xts_sectors", "aes-128-xts", xts_sectors},
    {"gpucrypt_cbc_encrypt_batch", "aes-256-cbc", cbc_batch},
    {"gpucrypt_cipher_update", "aes-256-cbc", cipher_update},
    {"gpucrypt_seal", "chacha20-poly1305", seal},
    {"gpucrypt_open", "chacha20-poly1305", open},
    {"gpucrypt_seal_batch", "chacha20-poly1305", seal_batch},
    {"gpucrypt_open_batch", "chacha20-poly1305", open_batch},
    {"gpucrypt_aead_aad", "chacha20-poly1305", aead_piece<true>, false},
    {"gpucrypt_aead_update", "chacha20-poly1305", aead_piece<false>},
    {"gpucrypt_digest", "sha256", digest},
    {"gpucrypt_digest", "blake3", digest},
    {"gpucrypt_digest_batch", "sha256", digest_batch},
    {"gpucrypt_digest_rows", "blake3", digest_rows},
    {"gpucrypt_hmac_batch", "sha256", hmac_batch},
    {"gpucrypt_hash_update", "sha256", hash_update, false},
    {"gpucrypt_hash_update", "blake3", hash_update, false},
};

class LateArgument : public testing::TestWithParam<Call> {
 protected:
  static void check_each_argument(device::Stream& stream, Order order, gpucrypt_place place) {
    const auto run = [&](Arguments& arguments) {
      const Invocation call = GetParam().prepare(GetParam().algorithm, arguments);
      arguments.enqueue_producer();
      EXPECT_OK(call(order));
      EXPECT_OK(gpucrypt_synchronize(order != nullptr ? order->stream : nullptr));
      return arguments.results();
    };
    Arguments ready(place, {}, stream);
    const Data expected = run(ready);
    for (size_t index = 0; index < ready.count(); ++index) {
      for (const gpucrypt_place late_place : places) {
        // Only a blocking call with an order waits for writes to ordinary memory.
        if (late_place == GPUCRYPT_ORDINARY && (order == nullptr || order->flags != 0)) continue;
        // With no order, a call whose only buffer is on the host follows no stream.
        if (order == nullptr && late_place != GPUCRYPT_GPU && !GetParam().has_output) continue;
        Arguments late(place, {index, late_place}, stream);
        EXPECT_TRUE(same(run(late), expected))
            << "argument " << index << " in place " << late_place << ", the data in " << place;
      }
    }
  }

  static void check_each_route(device::Stream& stream, Order order) {
    for (const char* route : {"gpu", "cpu"}) {
      SCOPED_TRACE(route);
      const With settings({{"ROUTE", route}});
      for (const gpucrypt_place place : places) check_each_argument(stream, order, place);
    }
  }

  device::Device& device = start_devices()->devices.first_usable().device();
};

TEST_P(LateArgument, OfABlockingCall) {
  const auto stream = device.make_stream();
  const gpucrypt_order order{stream->handle(), 0};
  check_each_route(*stream, &order);
}

TEST_P(LateArgument, OfABlockingCallOnTheDefaultStream) {
  const gpucrypt_order order{nullptr, 0};
  check_each_route(*device.borrow_stream(nullptr), &order);
}

TEST_P(LateArgument, OfAnAsynchronousCall) {
  const auto stream = device.make_stream();
  const gpucrypt_order order{stream->handle(), GPUCRYPT_ASYNC};
  check_each_route(*stream, &order);
}

TEST_P(LateArgument, OfACallOnGpuMemoryWithNoOrder) {
  check_each_argument(*device.borrow_stream(nullptr), nullptr, GPUCRYPT_GPU);
}

INSTANTIATE_TEST_SUITE_P(Every, LateArgument, testing::ValuesIn(calls), [](const auto& info) {
  return identifier(std::string(info.param.function) + "_" + info.param.algorithm);
});

TEST(LateArguments, AreTriedForEveryFunctionThatTakesAnOrder) {
  const char* source = std::getenv("GPUCRYPT_SOURCE");
  if (source == nullptr) GTEST_SKIP() << "GPUCRYPT_SOURCE does not name the source tree";
  std::ifstream header(std::string(source) + "/include/gpucrypt.h");
  std::set<std::string> declared;
  for (std::string statement; std::getline(header, statement, ';');) {
    const size_t name = statement.rfind("gpucrypt_status gpucrypt_");
    if (name == std::string::npos || !statement.ends_with("* order)")) continue;
    const size_t begin = statement.find(' ', name) + 1;
    declared.insert(statement.substr(begin, statement.find('(', begin) - begin));
  }
  std::set<std::string> tried;
  for (const Call& call : calls) tried.insert(call.function);
  EXPECT_EQ(tried, declared);
}

}  // namespace
}  // namespace gpucrypt::test
