// One message through the C API, whole and in pieces.
#include "kernels/platform/emulator.h"
#include "src/crypto/hash/blake3_stack.h"
#include "test/crypto/hash/reference.h"

namespace gpucrypt::test {
namespace {

constexpr size_t tile = 256 * kib;

class Context {
 public:
  explicit Context(const std::string& hash) : size_(digest_size(hash)) {
    EXPECT_OK(gpucrypt_hash_new(&context_, hash.c_str()));
  }
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context() { gpucrypt_hash_free(context_); }

  gpucrypt_hash* get() const { return context_; }

  gpucrypt_status update(const uint8_t* in, size_t size) const {
    return gpucrypt_hash_update(context_, in, size, nullptr);
  }

  Data finish(size_t size = 0) const {
    Data digest(size != 0 ? size : size_);
    EXPECT_OK(gpucrypt_hash_final(context_, digest.data(), digest.size()));
    return digest;
  }

 private:
  gpucrypt_hash* context_ = nullptr;
  size_t size_;
};

class Message : public EachHash {
 protected:
  Data long_message() { return random.bytes(is_tree ? 3 * tile + 1234 : 20011); }
};
FOR_EACH_HASH(Message);

TEST_P(Message, MatchesPublishedVectors) {
  const auto rows = vectors("digests/" + hash);
  if (rows.empty()) GTEST_SKIP() << no_vectors_reason();
  for (const auto& row : rows) {
    const std::string& text = row.at("message");
    const bool pattern = text.starts_with("pattern:251:");
    Data message = pattern ? Data(std::stoul(text.substr(12))) : from_hex(text);
    for (size_t i = 0; pattern && i < message.size(); ++i) message[i] = i % 251;
    const Data expected = from_hex(row.at("digest"));
    ASSERT_TRUE(same(expected_digest(hash, message), expected)) << text;
    for (const char* route : {"gpu", "cpu"}) {
      const With settings({{"ROUTE", route}});
      ASSERT_TRUE(same(digest_in(hash, message), expected)) << route << " " << text;
    }
  }
}

TEST_P(Message, EveryShortLengthIsPaddedOnTheDevice) {
  const Tally tally;
  constexpr size_t lengths = 340;
  for (size_t length = 0; length < lengths; ++length) {
    const Data message = random.bytes(length);
    ASSERT_TRUE(same(digest_in(hash, message), expected_digest(hash, message))) << length;
  }
  EXPECT_EQ(tally.launches(), lengths);
  EXPECT_EQ(tally.cpu_bytes(), 0U);
}

TEST_P(Message, AnyPlacesAndTransferMethod) {
  const Data message = random.bytes(is_tree ? tile + 3001 : 3001);
  const Data expected = expected_digest(hash, message);
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}});
    for (const gpucrypt_place from : places) {
      for (const gpucrypt_place to : places) {
        const Tally tally;
        EXPECT_TRUE(same(digest_in(hash, message, from, to, random.between(0, 16)), expected))
            << method << " from " << from << " to " << to;
        EXPECT_EQ(tally.gpu_bytes(), message.size());
      }
    }
  }
}

TEST_P(Message, PiecesMayChangePlaceAndRoute) {
  const Data message = long_message();
  const Data expected = expected_digest(hash, message);
  const Placed copies[] = {
      {GPUCRYPT_ORDINARY, message, 1}, {GPUCRYPT_PINNED, message, 2}, {GPUCRYPT_GPU, message, 3}};
  constexpr const char* routes[] = {"gpu", "cpu", "auto"};
  const Tally tally;
  for (unsigned round = 0; round < 9; ++round) {
    const Context context(hash);
    size_t done = 0;
    for (const size_t piece : random.pieces(message.size())) {
      const With settings({{"ROUTE", routes[done == 0 ? round % 3 : random.between(0, 2)]}});
      ASSERT_OK(context.update(copies[random.between(0, 2)].data() + done, piece));
      done += piece;
    }
    const With settings({{"ROUTE", routes[round / 3]}});
    ASSERT_TRUE(same(context.finish(), expected)) << round;
  }
  EXPECT_GT(tally.gpu_bytes(), 0U);
  EXPECT_EQ(tally.gpu_bytes() + tally.cpu_bytes(), 9 * message.size());
}

TEST_P(Message, AsynchronousCallIsCompleteOnceItsStreamIs) {
  const Data message = long_message();
  const With settings({{"ROUTE", "auto"}});
  for (const gpucrypt_place place : {GPUCRYPT_PINNED, GPUCRYPT_GPU}) {
    const Placed in(place, message, 5);
    const Placed out(place, Data(size));
    const gpucrypt_order order = {nullptr, GPUCRYPT_ASYNC};
    const Tally tally;
    ASSERT_OK(gpucrypt_digest(name, in.data(), in.size(), out.data(), size, &order));
    ASSERT_OK(gpucrypt_synchronize(nullptr));
    EXPECT_TRUE(same(out.read(), expected_digest(hash, message)));
    EXPECT_EQ(tally.gpu_bytes(), message.size());
  }
}

TEST_P(Message, DigestHasAnotherLengthOnlyIfExtendable) {
  const Data message = random.bytes(3001);
  if (!is_tree && !is_shake(hash)) {
    Data out(size + 1);
    EXPECT_EQ(gpucrypt_digest(name, message.data(), message.size(), out.data(), size + 1, nullptr),
              GPUCRYPT_ERROR_LENGTH);
    return;
  }
  const size_t block = gpucrypt_algorithm_named(name)->block_size;
  const Data longest = expected_digest(hash, message, 5000);
  const Placed in(GPUCRYPT_GPU, message);
  const Tally tally;
  for (const char* route : {"gpu", "auto", "cpu"}) {
    const With settings({{"ROUTE", route}});
    for (const size_t length : {size_t{0}, size - 1, size + 1, block, block + 1, longest.size()}) {
      for (const unsigned flags : {0U, unsigned{GPUCRYPT_ASYNC}}) {
        const Placed out(GPUCRYPT_GPU, Data(longest.size()));
        const gpucrypt_order order = {nullptr, flags};
        ASSERT_OK(gpucrypt_digest(name, in.data(), in.size(), out.data(), length, &order));
        ASSERT_OK(gpucrypt_synchronize(nullptr));
        Data expected = part(longest, 0, length);
        expected.resize(longest.size());
        EXPECT_TRUE(same(out.read(), expected)) << route << ", " << length << ", " << flags;
      }
    }
  }
  EXPECT_GT(tally.gpu_bytes(), 12 * (message.size() - block));
}

TEST_P(Message, DigestMayReplaceItsMessage) {
  const Data message = random.bytes(size);
  for (const gpucrypt_place place : places) {
    const Placed both(place, message);
    ASSERT_OK(gpucrypt_digest(name, both.data(), size, both.data(), size, nullptr));
    EXPECT_TRUE(same(both.read(), expected_digest(hash, message)));
  }
}

TEST_P(Message, WorksWithoutADevice) {
  const With settings({{"ROUTE", "auto"}, {"DEVICE", "none"}});
  const Data message = long_message();
  const Tally tally;
  EXPECT_TRUE(same(digest_in(hash, message), expected_digest(hash, message)));
  EXPECT_EQ(tally.cpu_bytes("disabled"), message.size());
}

TEST(SerialMessage, StaysOnOpensslOnAutoWhereverItIs) {
  const With settings({{"ROUTE", "auto"}, {"THRESHOLD", "0"}});
  const Data message = Random("serial").bytes(2 * mib + 5);
  for (const gpucrypt_place place : places) {
    const Tally tally;
    EXPECT_TRUE(same(digest_in("sha256", message, place), expected_digest("sha256", message)));
    EXPECT_EQ(tally.cpu_bytes("serial"), message.size());
    EXPECT_EQ(tally.launches(), 0U);
  }
}

TEST(SerialMessage, MayBeLongerThanASlot) {
  const With settings({{"BUFFER_SIZE", "64K"}});
  const Data message = Random("long").bytes(200 * kib + 1);
  const Tally tally;
  EXPECT_TRUE(same(digest_in("sha3-384", message), expected_digest("sha3-384", message)));
  EXPECT_EQ(tally.gpu_bytes(), message.size());
  EXPECT_GT(tally.launches(), 3U);
}

TEST(Blake3, TreesOfEveryShape) {
  const Data data = Random("shapes").bytes(5 * tile + 1);
  for (const size_t whole : {kib, 2 * kib, 3 * kib, 5 * kib, 9 * kib, 17 * kib, 32 * kib, 129 * kib,
                             tile, 2 * tile, 5 * tile}) {
    for (const size_t length : {whole - 1, whole, whole + 1}) {
      const Data message = part(data, 0, length);
      const Data expected = expected_digest("blake3", message);
      EXPECT_TRUE(same(digest_in("blake3", message, GPUCRYPT_GPU), expected)) << length;
      const With settings({{"ROUTE", "cpu"}});
      EXPECT_TRUE(same(digest_in("blake3", message), expected)) << length;
      const Context context("blake3");
      ASSERT_OK(context.update(message.data(), length));
      EXPECT_TRUE(same(context.finish(), expected)) << length;
    }
  }
}

TEST(Blake3, LongPinnedInputIsCopiedInParts) {
  const With settings({{"TRANSFER", "zero-copy"}, {"BUFFER_SIZE", "1M"}, {"MEMORY_LIMIT", "8M"}});
  const Data message = Random("pinned").bytes(2 * mib + tile + 77);
  const Tally tally;
  EXPECT_TRUE(same(digest_in("blake3", message, GPUCRYPT_PINNED, GPUCRYPT_ORDINARY, 3),
                   expected_digest("blake3", message)));
  EXPECT_EQ(tally.launches(), 3U);
  EXPECT_EQ(tally.gpu_bytes(), message.size());
}

TEST(Blake3, TreeOfSeveralGroupsEqualsTheCpus) {
  if (!on_real_gpu()) GTEST_SKIP() << "a group of 128 MiB is too slow to emulate";
  const Data message = Random("groups").bytes(3 * 128 * mib + 12345);
  const Data on_device = digest_in("blake3", message, GPUCRYPT_GPU, GPUCRYPT_GPU);
  EXPECT_TRUE(same(digest_in("blake3", message), on_device));
  const With settings({{"ROUTE", "cpu"}});
  EXPECT_TRUE(same(digest_in("blake3", message), on_device));
}

// The same levels of the tree, above tiles that need no hashing.
TEST(Blake3, GroupsJoinAsTheHostDoes) {
  const kernels::Kernel& kernel = kernels::blake3_kernels.groups;
  constexpr size_t chain_size = sizeof(kernels::Blake3Chain);
  for (const size_t tiles : {513, 1024, 1700}) {
    const Data chains = Random("chains").bytes(tiles * chain_size);
    Blake3Stack stack({{{8, 7, 6, 5, 4, 3, 2, 1}}, kernels::blake3_keyed_hash});
    for (size_t i = 0; i < tiles; ++i)
      stack.push(reinterpret_cast<const kernels::Blake3Chain*>(chains.data())[i]);
    Data expected(32);
    stack.finish(expected.data(), expected.size());

    Data groups(kernels::divide_up<size_t>(tiles, kernels::blake3_group_size) * chain_size);
    Data digest(32);
    const kernels::Blake3Params lower = {chains.data(), chains.size(), 0, groups.data(), 0,
                                         stack.mode()};
    const kernels::Blake3Params upper = {groups.data(), groups.size(), 0, digest.data(), 32,
                                         stack.mode()};
    ASSERT_TRUE(kernels::emulate_block(kernel, &lower, 0, 1));
    ASSERT_TRUE(kernels::emulate_block(kernel, &upper, 0, 1));
    EXPECT_TRUE(same(digest, expected)) << tiles;
  }
}

TEST(Blake3, OutputHasAnyLength) {
  Random random("extend");
  for (const size_t length : {size_t{0}, size_t{5000}, tile + 1}) {
    const Data message = random.bytes(length);
    const Data longest = expected_digest("blake3", message, 70001);
    for (const size_t size : {0, 1, 65, 70001}) {
      for (const gpucrypt_place from : {GPUCRYPT_ORDINARY, GPUCRYPT_GPU}) {
        for (const gpucrypt_place to : {GPUCRYPT_ORDINARY, GPUCRYPT_GPU}) {
          const Placed in(from, message);
          const Placed out(to, Data(size), size % 2);
          ASSERT_OK(gpucrypt_digest("blake3", in.data(), length, out.data(), size, nullptr));
          EXPECT_TRUE(same(out.read(), part(longest, 0, size))) << length << " to " << size;
        }
      }
    }
    const Context context("blake3");
    ASSERT_OK(context.update(message.data(), length));
    EXPECT_TRUE(same(context.finish(longest.size()), longest));
  }
}

TEST(Blake3, SmallUpdatesAreGatheredAndSpreadOverDevices) {
  const With settings({{"DEVICE", on_real_gpu() ? "all" : "emulated:2"}, {"THREADS", "3"}});
  const Data message = Random("gather").bytes(4 * mib);
  const Tally tally;
  const Context context("blake3");
  for (size_t at = 0; at < message.size(); at += 8 * kib)
    ASSERT_OK(context.update(&message[at], 8 * kib));
  EXPECT_TRUE(same(context.finish(), expected_digest("blake3", message)));
  EXPECT_EQ(tally.gpu_bytes(), message.size());
  EXPECT_LE(tally.launches(), message.size() / tile);
}

TEST(Message, BadArgumentsAreRefusedBeforeAnyLaunch) {
  Data buffer(200);
  uint8_t* const in = buffer.data();
  uint8_t* const out = in + 100;
  const Placed on_gpu(GPUCRYPT_GPU, buffer);
  const Tally tally;
  EXPECT_EQ(gpucrypt_digest("sha257", in, 9, out, 32, nullptr), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_TRUE(last_error_has("sha257"));
  EXPECT_EQ(gpucrypt_digest("aes-128-ctr", in, 9, out, 32, nullptr), GPUCRYPT_ERROR_ALGORITHM);
  EXPECT_EQ(gpucrypt_digest(nullptr, in, 9, out, 32, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_digest("sha256", in, 9, out, 31, nullptr), GPUCRYPT_ERROR_LENGTH);
  EXPECT_TRUE(last_error_has("32 bytes"));
  for (const char* hash : {"SHA2-256", "BLAKE3"}) {
    EXPECT_EQ(gpucrypt_digest(hash, nullptr, 9, out, 32, nullptr), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(gpucrypt_digest(hash, in, 9, nullptr, 32, nullptr), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(gpucrypt_digest(hash, in, 101, out, 32, nullptr), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(gpucrypt_digest(hash, on_gpu.data(), 64 * mib, out, 32, nullptr),
              GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_TRUE(last_error_has("allocation"));
  }
  EXPECT_EQ(gpucrypt_hash_new(nullptr, "sha256"), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_hash_update(nullptr, in, 1, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(tally.launches(), 0U);
}

TEST_P(Message, ContextSurvivesBadArgumentsButNotItsEnd) {
  const Data message = random.bytes(100);
  Data out(size);
  const Context context(hash);
  ASSERT_OK(context.update(message.data(), message.size()));
  EXPECT_EQ(context.update(nullptr, 1), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(gpucrypt_hash_final(context.get(), nullptr, size), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(same(context.finish(), expected_digest(hash, message)));
  EXPECT_EQ(context.update(message.data(), 1), GPUCRYPT_ERROR_STATE);
  EXPECT_EQ(gpucrypt_hash_final(context.get(), out.data(), size), GPUCRYPT_ERROR_STATE);
}

TEST_P(Message, ACopyGoesItsOwnWay) {
  const Data message = long_message();
  const Context context(hash);
  ASSERT_OK(context.update(message.data(), message.size() - 9));
  gpucrypt_hash* copy = nullptr;
  ASSERT_OK(gpucrypt_hash_copy(&copy, context.get()));
  Data out(size);
  EXPECT_OK(gpucrypt_hash_update(copy, &message[message.size() - 9], 9, nullptr));
  EXPECT_OK(gpucrypt_hash_final(copy, out.data(), size));
  gpucrypt_hash_free(copy);
  EXPECT_TRUE(same(out, expected_digest(hash, message)));
  const Data start(message.begin(), message.end() - 9);
  EXPECT_TRUE(same(context.finish(), expected_digest(hash, start)));
  EXPECT_EQ(gpucrypt_hash_copy(&copy, nullptr), GPUCRYPT_ERROR_ARGUMENT);
}

int read_data(void* source, uint64_t offset, void* buffer, size_t size) {
  const Data& data = *static_cast<const Data*>(source);
  if (offset + size > data.size()) return 5;
  std::memcpy(buffer, data.data() + offset, size);
  return 0;
}

TEST_P(Message, ReadsASourceAnywhereInTheMessage) {
  const Data message = random.bytes(is_tree ? 6 * tile : 20000);
  const Data expected = expected_digest(hash, message);
  for (const std::string route : {"gpu", "auto", "cpu"}) {
    for (const size_t first : {size_t{0}, random.between(1, message.size() / 3)}) {
      const With settings({{"ROUTE", route}, {"THREADS", "2"}, {"BUFFER_SIZE", "256K"}});
      const size_t last = first == 0 ? 0 : random.between(1, message.size() / 6);
      Data middle = part(message, first, message.size() - first - last);
      const Tally tally;
      const Context context(hash);
      ASSERT_OK(context.update(message.data(), first));
      ASSERT_OK(gpucrypt_hash_read(context.get(), read_data, &middle, middle.size()));
      ASSERT_OK(context.update(message.data() + message.size() - last, last));
      EXPECT_TRUE(same(context.finish(), expected)) << route << " from " << first;
      EXPECT_EQ(route == "gpu" ? tally.gpu_bytes() : tally.gpu_bytes() + tally.cpu_bytes(),
                message.size());
    }
  }
}

TEST_P(Message, FailedReaderLeavesTheContextFailed) {
  Data message = long_message();
  for (const char* route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    const Context context(hash);
    const Tally tally;
    EXPECT_EQ(gpucrypt_hash_read(context.get(), nullptr, &message, 1), GPUCRYPT_ERROR_ARGUMENT);
    EXPECT_EQ(gpucrypt_hash_read(context.get(), read_data, &message, 2 * message.size()),
              GPUCRYPT_ERROR_READER);
    EXPECT_TRUE(last_error_has("returned 5"));
    EXPECT_EQ(context.update(message.data(), 1), GPUCRYPT_ERROR_STATE);
    EXPECT_EQ(tally.faults(), 0U);
  }
}

TEST(Blake3, ReadsAgainAfterAFault) {
  Data message = Random("again").bytes(4 * tile);
  const With settings({{"DEVICE", "emulated"},
                       {"ROUTE", "auto"},
                       {"THRESHOLD", "1"},
                       {"THREADS", "1"},
                       {"BUFFER_SIZE", "256K"},
                       {"FAULT", "partial:5"}});
  const Tally tally;
  const Context context("blake3");
  ASSERT_OK(gpucrypt_hash_read(context.get(), read_data, &message, message.size()));
  EXPECT_TRUE(same(context.finish(), expected_digest("blake3", message)));
  EXPECT_EQ(tally.faults(), 1U);
  EXPECT_GT(tally.gpu_bytes(), 0U);
  EXPECT_GT(tally.cpu_bytes("fault"), 0U);
}

TEST_P(Message, FaultUnderRouteGpuLeavesTheContextFailed) {
  if (on_real_gpu()) GTEST_SKIP() << "faults are injected into the emulated device only";
  const Data message = long_message();
  const With settings({{"FAULT", "launch:1"}});
  const Context context(hash);
  EXPECT_EQ(context.update(message.data(), message.size()), GPUCRYPT_ERROR_DEVICE);
  const With healthy({{"FAULT", ""}});
  Data out(size);
  EXPECT_EQ(context.update(message.data(), 1), GPUCRYPT_ERROR_STATE);
  EXPECT_EQ(gpucrypt_hash_final(context.get(), out.data(), size), GPUCRYPT_ERROR_STATE);
}

}  // namespace
}  // namespace gpucrypt::test
