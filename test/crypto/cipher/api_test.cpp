// The C API's ciphers and memory: order, streaming, and what is refused.
#include <thread>

#include "src/runtime/devices/startup.h"
#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

class Api : public testing::Test {
 protected:
  Random random{testing::UnitTest::GetInstance()->current_test_info()->name()};
  Keying keying = random_keying(random, "aes-256-ctr", true);
  Data in = random.bytes(20'000);
};

TEST_F(Api, ChainsAsynchronousCallsOnTheCallersStream) {
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}, {"ROUTE", "auto"}});
    const Keying second = random_keying(random, "camellia-128-cbc", false);
    const Data wanted = expected(second, expected(keying, in));
    const Placed pinned(GPUCRYPT_PINNED, in);
    const Placed on_gpu(GPUCRYPT_GPU, Data(in.size()));
    const auto stream = start_devices()->devices.first_usable().device().make_stream();
    const gpucrypt_order order{stream->handle(), GPUCRYPT_ASYNC};
    const Tally tally;
    ASSERT_OK(one_shot(keying, pinned.data(), on_gpu.data(), in.size(), &order));
    ASSERT_OK(one_shot(second, on_gpu.data(), on_gpu.data(), in.size(), &order));
    ASSERT_OK(gpucrypt_copy(on_gpu.data(), pinned.data(), in.size(), &order));
    // The reordering device runs nothing until it is waited for.
    if (!on_real_gpu()) {
      EXPECT_TRUE(same({pinned.data(), pinned.data() + in.size()}, in));
    }
    ASSERT_OK(gpucrypt_synchronize(order.stream));
    EXPECT_TRUE(same(pinned.read(), wanted)) << method;
    EXPECT_EQ(tally.gpu_bytes(), 2 * in.size());
  }
}

TEST_F(Api, ABlockingCallWaitsForTheStreamOnEveryRoute) {
  for (const char* route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    const Placed source(GPUCRYPT_GPU, in);
    const Placed pinned(GPUCRYPT_PINNED, Data(in.size()));
    const auto stream = start_devices()->devices.first_usable().device().make_stream();
    const gpucrypt_order early{stream->handle(), GPUCRYPT_ASYNC};
    const gpucrypt_order later{stream->handle(), 0};
    Data out(in.size());
    ASSERT_OK(gpucrypt_copy(source.data(), pinned.data(), in.size(), &early));
    ASSERT_OK(one_shot(keying, pinned.data(), out.data(), in.size(), &later));
    EXPECT_TRUE(same(out, expected(keying, in))) << route;
  }
}

TEST_F(Api, ManyAsynchronousCallsStayInsideTheMemoryLimit) {
  const With settings({{"MEMORY_LIMIT", "1M"}});
  const Placed data(GPUCRYPT_GPU, in);
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  for (int i = 0; i < 31; ++i)
    ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size(), &order));
  EXPECT_TRUE(same(data.read(), expected(keying, in)));
}

TEST_F(Api, GivesKeystreamInEveryPlace) {
  for (const char* route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    for (const gpucrypt_place place : places) {
      const Placed key(place, keying.key);
      const Placed out(place, in, 3);
      ASSERT_OK(gpucrypt_keystream("AES-256-CTR", key.data(), 32, keying.iv.data(), 16, out.data(),
                                   in.size(), nullptr));
      EXPECT_TRUE(same(out.read(), expected(keying, Data(in.size()))));
    }
  }
}

TEST_F(Api, StreamsWithPaddingInPlaceInGpuMemory) {
  keying = random_keying(random, "aes-128-cbc", true);
  keying.padding = true;
  const Data secret = expected(keying, in);
  gpucrypt_cipher* context = nullptr;
  ASSERT_OK(gpucrypt_cipher_new(&context, "aes128", GPUCRYPT_DECRYPT, keying.key.data(), 16,
                                keying.iv.data(), 16, 1));
  Data out;
  size_t done = 0;
  size_t written = 0;
  for (const size_t size : random.pieces(secret.size())) {
    Data roomy = part(secret, done, size);
    const Placed piece(GPUCRYPT_GPU, roomy += Data(16));
    ASSERT_OK(gpucrypt_cipher_update(context, piece.data(), piece.data(), size, &written, nullptr));
    out += part(piece.read(), 0, written);
    done += size;
  }
  Data last(16);
  ASSERT_OK(gpucrypt_cipher_final(context, last.data(), &written));
  EXPECT_TRUE(same(out += part(last, 0, written), in));
  EXPECT_EQ(gpucrypt_cipher_final(context, last.data(), &written), GPUCRYPT_ERROR_STATE);
  gpucrypt_cipher_free(context);
}

TEST_F(Api, RefusesBadArgumentsBeforeAnyLaunch) {
  const Placed on_gpu(GPUCRYPT_GPU, in);
  uint8_t* data = in.data();
  const Tally tally;
  const auto refused = [](gpucrypt_status status, gpucrypt_status wanted, const char* words) {
    EXPECT_EQ(status, wanted) << words;
    EXPECT_TRUE(last_error_has(words)) << gpucrypt_last_error();
  };
  refused(one_shot(keying, nullptr, data, 16), GPUCRYPT_ERROR_ARGUMENT, "the input is null");
  refused(one_shot(keying, data, nullptr, 16), GPUCRYPT_ERROR_ARGUMENT, "the output is null");
  refused(one_shot(keying, data, data + 1, 16), GPUCRYPT_ERROR_ARGUMENT, "overlap");
  refused(one_shot(keying, data, data, SIZE_MAX), GPUCRYPT_ERROR_ARGUMENT, "end of memory");
  refused(one_shot(keying, on_gpu.data(), on_gpu.data(), 64 << 20), GPUCRYPT_ERROR_ARGUMENT,
          "GPU allocation");
  refused(one_shot({"aes-257-ctr", true, {}, {}}, data, data, 16), GPUCRYPT_ERROR_ALGORITHM,
          "aes-257-ctr");
  refused(one_shot({"aes-256-ctr", true, Data(31), Data(16)}, data, data, 16), GPUCRYPT_ERROR_KEY,
          "32 bytes, not 31");
  refused(one_shot({"aes-256-ctr", true, Data(32), Data(12)}, data, data, 16), GPUCRYPT_ERROR_IV,
          "16 bytes, not 12");
  refused(one_shot({"aes-256-ecb", true, Data(32), {}}, data, data, 17), GPUCRYPT_ERROR_LENGTH,
          "whole blocks");
  refused(one_shot({"aes-128-xts", true, Data(32), Data(16)}, data, data, 16), GPUCRYPT_ERROR_KEY,
          "halves");
  const gpucrypt_order odd{nullptr, 2};
  refused(one_shot(keying, data, data, 16, &odd), GPUCRYPT_ERROR_ARGUMENT, "flags");
  refused(gpucrypt_keystream("aes-128-ecb", data, 16, nullptr, 0, data, 16, nullptr),
          GPUCRYPT_ERROR_ALGORITHM, "CTR");
  const gpucrypt_cbc_item item{data, data, data, 15};
  refused(gpucrypt_cbc_encrypt_batch("aes128", data, 16, &item, 1, nullptr), GPUCRYPT_ERROR_LENGTH,
          "whole blocks");
  refused(gpucrypt_cbc_encrypt_batch("aes128", data, 16, &item, GPUCRYPT_MAX_BATCH + 1, nullptr),
          GPUCRYPT_ERROR_LENGTH, "at most");
  const gpucrypt_aead_item sealed{data,      32,        data, 12,        nullptr, 0,
                                  data + 64, data + 64, 64,   data + 32, 16};
  refused(gpucrypt_open("aes-256-gcm", &sealed, data + 70, nullptr), GPUCRYPT_ERROR_ARGUMENT,
          "overlaps the verdicts");
  refused(gpucrypt_free(data), GPUCRYPT_ERROR_ARGUMENT, "gpucrypt_alloc");
  EXPECT_EQ(tally.launches(), 0);
}

TEST_F(Api, RefusesPartlyOverlappingPiecesOfAStream) {
  gpucrypt_cipher* context = nullptr;
  ASSERT_OK(
      gpucrypt_cipher_new(&context, "aes128", GPUCRYPT_ENCRYPT, in.data(), 16, in.data(), 16, 0));
  size_t written = 0;
  EXPECT_EQ(gpucrypt_cipher_update(context, in.data(), &in[16], 512, &written, nullptr),
            GPUCRYPT_ERROR_ARGUMENT);
  gpucrypt_cipher_free(context);
}

TEST_F(Api, ReportsAFailedAsynchronousCallWhenItsStreamIsAwaited) {
  const With failing({{"DEVICE", "emulated:2"}, {"FAULT", "partial:2"}, {"EMULATION", "default"}});
  const Placed data(GPUCRYPT_GPU, in);
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  const Tally tally;
  ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size(), &order));
  while (tally.faults() == 0) std::this_thread::yield();
  EXPECT_EQ(gpucrypt_synchronize(nullptr), GPUCRYPT_ERROR_DEVICE);
  EXPECT_TRUE(last_error_has("halfway"));
  EXPECT_OK(gpucrypt_synchronize(nullptr));
}

TEST_F(Api, FollowsAStreamOnTheCpuOnceItsDeviceIsRetired) {
  const With failing(
      {{"DEVICE", "emulated"}, {"FAULT", "corrupt:1"}, {"ROUTE", "auto"}, {"THRESHOLD", "0"}});
  const Placed data(GPUCRYPT_PINNED, in);
  const gpucrypt_order order{nullptr, 0};
  for (int call = 0; call < 3; ++call)
    ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size(), &order));
  EXPECT_TRUE(same(data.read(), expected(keying, in)));
}

TEST_F(Api, WorksOnHostMemoryWithoutADevice) {
  const With settings({{"DEVICE", "none"}, {"ROUTE", "auto"}});
  const Placed data(GPUCRYPT_PINNED, in);
  const gpucrypt_order order{nullptr, GPUCRYPT_ASYNC};
  ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size(), &order));
  ASSERT_OK(gpucrypt_synchronize(nullptr));
  EXPECT_TRUE(same(data.read(), expected(keying, in)));
  void* memory = nullptr;
  EXPECT_EQ(gpucrypt_alloc(&memory, 16, GPUCRYPT_GPU), GPUCRYPT_ERROR_NO_DEVICE);
  const With strict({{"ROUTE", "gpu"}});
  EXPECT_EQ(one_shot(keying, in.data(), in.data(), 16), GPUCRYPT_ERROR_NO_DEVICE);
  EXPECT_TRUE(last_error_has("DEVICE is none"));
}

TEST_F(Api, LocatesAndProbesEveryPlace) {
  for (const gpucrypt_place place : places) {
    const Placed source(place, in);
    const Placed target(place, Data(in.size()));
    gpucrypt_place found = GPUCRYPT_ORDINARY;
    ASSERT_OK(gpucrypt_locate(source.data(), in.size(), &found));
    EXPECT_EQ(found, place);
    const Tally tally;
    ASSERT_OK(gpucrypt_probe(source.data(), target.data(), in.size(), nullptr));
    EXPECT_TRUE(same(target.read(), in));
    EXPECT_EQ(tally.launches(), 1);
  }
}

}  // namespace
}  // namespace gpucrypt::test
