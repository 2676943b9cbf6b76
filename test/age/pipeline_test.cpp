// Readers and writers: every kind of source, sink and memory, against the format's plain calls.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <memory>
#include <thread>

#include "src/base/descriptor.h"
#include "src/device/emulated/backend.h"
#include "src/runtime/devices/startup.h"
#include "src/transfer/staging/arena.h"
#include "test/age/age_files.h"
#include "test/support/allocated.h"

namespace gpucrypt::test {
namespace {

TEST_F(AgeFiles, EverySizeGoesBothWaysInEveryPlace) {
  for (const size_t size :
       {size_t{0}, size_t{1}, chunk - 1, chunk, chunk + 1, 2 * chunk, 20 * chunk + 17}) {
    for (const gpucrypt_place place : places) {
      SCOPED_TRACE(testing::Message() << size << " bytes in place " << place);
      plain = random.bytes(size);
      const Placed in(place, plain);
      const Placed out(place, Data(size));
      const gpucrypt_age_range whole = {0, size, out.data()};
      file.bytes.clear();
      const Tally tally;
      const Writer writer = writer_to(file);
      ASSERT_OK(gpucrypt_age_writer_write(writer.get(), in.data(), size, nullptr));
      ASSERT_OK(gpucrypt_age_writer_finish(writer.get(), nullptr));
      const Reader reader = reader_of(file, true);
      uint64_t found = 0;
      ASSERT_OK(gpucrypt_age_reader_size(reader.get(), &found));
      ASSERT_OK(gpucrypt_age_reader_read_ranges(reader.get(), &whole, 1, nullptr));
      EXPECT_EQ(found, size);
      EXPECT_EQ(tally.gpu_bytes(), 2 * size);
      EXPECT_EQ(tally.cpu_bytes(), 0U);
      EXPECT_TRUE(same(out.read(), plain));
      EXPECT_TRUE(same(opened(file.bytes), plain));
    }
  }
}

TEST_F(AgeFiles, PiecesOfAnySizeAndPlaceMakeOneFile) {
  for (const char* method : transfer_methods) {
    const With setting({{"TRANSFER", method}, {"BUFFER_SIZE", "128K"}});
    for (const unsigned flags : {0U, GPUCRYPT_AGE_VERIFY}) {
      plain = random.bytes(9 * chunk + 5);
      file.bytes.clear();
      const Writer writer = writer_to(file, flags);
      std::deque<Placed> buffers;
      std::vector<gpucrypt_message> pieces;
      for (size_t at = 0; at < plain.size();) {
        const size_t size =
            std::min(plain.size() - at, random.between(0, random.chance(70) ? 5000 : 2 * chunk));
        pieces.push_back(
            {buffers.emplace_back(places[random.between(0, 2)], slice(plain, at, size), at % 5)
                 .data(),
             size});
        at += size;
        if (at < plain.size() && random.chance(70)) continue;
        ASSERT_OK(
            gpucrypt_age_writer_write_pieces(writer.get(), pieces.data(), pieces.size(), nullptr));
        pieces.clear();
        buffers.clear();
      }
      ASSERT_OK(gpucrypt_age_writer_finish(writer.get(), nullptr));
      EXPECT_TRUE(same(opened(file.bytes), plain)) << method;
    }
  }
}

TEST_F(AgeFiles, RangesOfAnySizeAndPlaceAreFilled) {
  make_file(14 * chunk + 123);
  const Reader reader = reader_of(file, true);
  for (const char* method : transfer_methods) {
    const With setting({{"TRANSFER", method}, {"BUFFER_SIZE", "192K"}});
    const Tally tally;
    for (int round = 0; round < 8; ++round) check_ranges(reader, round % 4 != 0);
    EXPECT_GT(tally.gpu_bytes(), 0U);
    EXPECT_EQ(tally.cpu_bytes(), 0U);
  }
  const With cpu({{"ROUTE", "cpu"}});
  for (int round = 0; round < 20; ++round) check_ranges(reader, false);
}

TEST_F(AgeFiles, OnlyTheChunksWantedAreReadAndEachOnce) {
  make_file(30 * chunk);
  const Reader reader = reader_of(file, true);
  const Placed out(GPUCRYPT_GPU, Data(40));
  const gpucrypt_age_range ranges[] = {{20 * chunk - 5, 10, out.data()},
                                       {3 * chunk + 50, 10, out.data() + 10},
                                       {3 * chunk, 10, out.data() + 20},
                                       {20 * chunk + 99, 10, out.data() + 30}};
  file.bytes_read = 0;
  const Tally tally;
  ASSERT_OK(gpucrypt_age_reader_read_ranges(reader.get(), ranges, 4, nullptr));
  EXPECT_EQ(file.bytes_read, 3 * sealed_chunk);
  EXPECT_EQ(tally.gpu_bytes(), 3 * chunk);
  EXPECT_EQ(tally.launches(), 2U);
}

TEST_F(AgeFiles, ArmorIsReadInAnyOrderWhateverItsLineEnds) {
  make_file(5 * chunk + 1, GPUCRYPT_AGE_ARMOR);
  Data mixed;
  for (const uint8_t c : file.bytes) {
    if (c == '\n' && random.chance(50)) mixed.push_back('\r');
    mixed.push_back(c);
  }
  file.bytes = mixed;
  const Reader reader = reader_of(file, true);
  EXPECT_EQ(gpucrypt_age_reader_traits(reader.get()), GPUCRYPT_AGE_ARMOR | GPUCRYPT_AGE_SEEKABLE);
  for (int round = 0; round < 5; ++round) check_ranges(reader, true);
}

TEST_F(AgeFiles, SequentialReadsOfAnyStepGiveTheFile) {
  const With cpu({{"ROUTE", "cpu"}});
  for (const unsigned flags : {0U, GPUCRYPT_AGE_ARMOR}) {
    for (const size_t size : {size_t{0}, size_t{9}, 2 * chunk, 3 * chunk + 7}) {
      make_file(size, flags);
      for (const size_t arriving : {size_t{777}, sealed_chunk, SIZE_MAX}) {
        file.step = arriving;
        for (const auto& [place, step] : {std::pair{GPUCRYPT_ORDINARY, size_t{1000}},
                                          {GPUCRYPT_ORDINARY, 5 * chunk},
                                          {GPUCRYPT_GPU, chunk + 3}}) {
          Data out;
          ASSERT_OK(read_all(reader_of(file, arriving == SIZE_MAX), place, step, out));
          EXPECT_TRUE(same(out, plain)) << flags << ' ' << size << ' ' << arriving << ' ' << step;
        }
      }
    }
  }
}

TEST_F(AgeFiles, AStreamGivesEachChunkAsItComes) {
  make_file(3 * chunk);
  file.arrived = header_size;
  const Reader reader = reader_of(file, false);
  Data out(16 * chunk);
  size_t done = 0;
  for (size_t i = 0; i < 2; ++i) {
    file.arrived += sealed_chunk;
    ASSERT_OK(gpucrypt_age_reader_read(reader.get(), out.data(), out.size(), &done, nullptr));
    EXPECT_TRUE(same(slice(out, 0, done), slice(plain, i * chunk, chunk)));
  }
  // The last chunk waits for the end, which it must be at.
  file.arrived += sealed_chunk;
  EXPECT_EQ(gpucrypt_age_reader_read(reader.get(), out.data(), out.size(), &done, nullptr),
            GPUCRYPT_ERROR_IO);
  EXPECT_EQ(errno, ETIMEDOUT);
  file.arrived = SIZE_MAX;
  ASSERT_OK(gpucrypt_age_reader_read(reader.get(), out.data(), out.size(), &done, nullptr));
  EXPECT_TRUE(same(slice(out, 0, done), slice(plain, 2 * chunk, chunk)));
}

TEST_F(AgeFiles, AStreamGoesOnlyForward) {
  make_file(40 * chunk);
  const With small_window({{"MEMORY_LIMIT", "1M"}});
  const Reader reader = reader_of(file, false);
  const Placed out(GPUCRYPT_GPU, Data(6 * chunk));
  const gpucrypt_age_range ranges[] = {{30 * chunk + 1, 5 * chunk, out.data() + chunk},
                                       {7, chunk, out.data()}};
  ASSERT_OK(gpucrypt_age_reader_read_ranges(reader.get(), ranges, 2, nullptr));
  EXPECT_TRUE(same(slice(out.read(), 0, chunk), slice(plain, 7, chunk)));
  EXPECT_TRUE(same(slice(out.read(), chunk, 5 * chunk), slice(plain, 30 * chunk + 1, 5 * chunk)));
  EXPECT_EQ(gpucrypt_age_reader_read_ranges(reader.get(), ranges + 1, 1, nullptr),
            GPUCRYPT_ERROR_STATE);
  uint64_t size = 0;
  EXPECT_EQ(gpucrypt_age_reader_size(reader.get(), &size), GPUCRYPT_ERROR_STATE);
  const gpucrypt_age_range beyond = {99 * chunk, 1, out.data()};
  EXPECT_EQ(gpucrypt_age_reader_read_ranges(reader.get(), &beyond, 1, nullptr),
            GPUCRYPT_ERROR_LENGTH);
}

TEST_F(AgeFiles, NoUnverifiedByteIsLeft) {
  make_file(6 * chunk);
  file.bytes[header_size + 3 * sealed_chunk + 9] ^= 1U;
  for (const gpucrypt_place place : places) {
    for (const bool seekable : {false, true}) {
      const Placed out(place, Data(plain.size()), seekable ? 0 : 1);
      const Reader reader = reader_of(file, seekable);
      size_t done = 0;
      EXPECT_EQ(gpucrypt_age_reader_read(reader.get(), out.data(), out.size(), &done, nullptr),
                GPUCRYPT_ERROR_AUTHENTICATION);
      EXPECT_TRUE(last_error_has("altered: chunk 3"));
      EXPECT_TRUE(same(slice(out.read(), 0, done), slice(plain, 0, 3 * chunk)));
      EXPECT_TRUE(same(slice(out.read(), 3 * chunk, chunk), Data(chunk)));
    }
  }
}

TEST_F(AgeFiles, ACutFileHasNoSizeAndNoEnd) {
  make_file(3 * chunk + 5);
  for (const size_t kept :
       {3 * sealed_chunk + 20, 3 * sealed_chunk + 16, 2 * sealed_chunk, size_t{0}}) {
    file.bytes.resize(header_size + kept);
    const Reader reader = reader_of(file, true);
    uint64_t size = 0;
    EXPECT_EQ(gpucrypt_age_reader_size(reader.get(), &size), GPUCRYPT_ERROR_AUTHENTICATION);
    EXPECT_TRUE(last_error_has("cut short"));
    Data out;
    ASSERT_OK(gpucrypt_age_reader_seek(reader.get(), 9 * chunk));
    EXPECT_EQ(read_all(reader, GPUCRYPT_ORDINARY, 10, out), GPUCRYPT_ERROR_AUTHENTICATION);
    for (const size_t step : {size_t{1000}, chunk}) {
      EXPECT_EQ(read_all(reader_of(file, false), GPUCRYPT_ORDINARY, step, out),
                GPUCRYPT_ERROR_AUTHENTICATION);
    }
  }
}

TEST_F(AgeFiles, DescriptorsOfFilesAndPipes) {
  plain = random.bytes(3 * chunk);
  const auto seal_to = [&](int descriptor) {
    gpucrypt_age_writer* writer = nullptr;
    ASSERT_OK(gpucrypt_age_writer_to_descriptor(&writer, keys, descriptor, 0));
    const Writer owner(writer, gpucrypt_age_writer_free);
    ASSERT_OK(gpucrypt_age_writer_write(writer, plain.data(), plain.size(), nullptr));
    ASSERT_OK(gpucrypt_age_writer_finish(writer, nullptr));
  };
  const auto expect_plain = [&](int descriptor, unsigned traits) {
    gpucrypt_age_reader* reader = nullptr;
    ASSERT_OK(gpucrypt_age_reader_from_descriptor(&reader, descriptor));
    EXPECT_EQ(gpucrypt_age_reader_traits(reader), traits);
    Data out;
    EXPECT_OK(read_all(unlocked(reader), GPUCRYPT_ORDINARY, 2 * chunk, out));
    EXPECT_TRUE(same(out, plain));
  };
  Descriptor memory;
  ASSERT_TRUE(memory.adopt(memfd_create("sealed", 0)));
  lseek(memory.get(), 100, SEEK_SET);
  seal_to(memory.get());
  lseek(memory.get(), 100, SEEK_SET);
  expect_plain(memory.get(), GPUCRYPT_AGE_SEEKABLE);

  int ends[2];
  ASSERT_EQ(pipe2(ends, O_NONBLOCK), 0);
  std::thread feeder([&] {
    seal_to(ends[1]);
    close(ends[1]);
  });
  expect_plain(ends[0], 0);
  feeder.join();
  close(ends[0]);

  // SIGPIPE would end this test.
  ASSERT_EQ(pipe(ends), 0);
  close(ends[0]);
  gpucrypt_age_writer* writer = nullptr;
  EXPECT_EQ(gpucrypt_age_writer_to_descriptor(&writer, keys, ends[1], 0), GPUCRYPT_ERROR_IO);
  EXPECT_EQ(errno, EPIPE);
  close(ends[1]);
}

TEST_F(AgeFiles, AWriterThatFailedOrEndedTakesNoMore) {
  plain = random.bytes(4 * chunk);
  file.arrived = 2 * chunk;
  const Writer failed = writer_to(file);
  EXPECT_EQ(gpucrypt_age_writer_write(failed.get(), plain.data(), plain.size(), nullptr),
            GPUCRYPT_ERROR_IO);
  EXPECT_EQ(errno, ENOSPC);
  file.arrived = SIZE_MAX;
  EXPECT_EQ(gpucrypt_age_writer_finish(failed.get(), nullptr), GPUCRYPT_ERROR_STATE);
  const Writer ended = writer_to(file);
  EXPECT_EQ(gpucrypt_age_writer_write(ended.get(), nullptr, 1, nullptr), GPUCRYPT_ERROR_ARGUMENT);
  ASSERT_OK(gpucrypt_age_writer_finish(ended.get(), nullptr));
  EXPECT_EQ(gpucrypt_age_writer_write(ended.get(), plain.data(), 1, nullptr), GPUCRYPT_ERROR_STATE);
}

TEST_F(AgeFiles, BadRangesAreRefused) {
  make_file(100);
  Data out(101);
  const Reader reader = reader_of(file, true);
  const auto read = [&](const std::vector<gpucrypt_age_range>& ranges) {
    return gpucrypt_age_reader_read_ranges(reader.get(), ranges.data(), ranges.size(), nullptr);
  };
  EXPECT_EQ(read({{0, 101, out.data()}}), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(read({{UINT64_MAX, 2, out.data()}}), GPUCRYPT_ERROR_LENGTH);
  EXPECT_EQ(read({{0, 10, out.data()}, {50, 10, out.data() + 9}}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_EQ(read({{0, 10, nullptr}}), GPUCRYPT_ERROR_ARGUMENT);
  EXPECT_TRUE(same(out, Data(101)));
}

TEST_F(AgeFiles, BothSidesKnowTheNonce) {
  const Writer writer = writer_to(file);
  Data written(GPUCRYPT_AGE_NONCE_SIZE);
  Data read(GPUCRYPT_AGE_NONCE_SIZE);
  ASSERT_OK(gpucrypt_age_writer_nonce(writer.get(), written.data()));
  ASSERT_OK(gpucrypt_age_reader_nonce(reader_of(file, true).get(), read.data()));
  EXPECT_TRUE(same(written, slice(file.bytes, header_size - written.size(), written.size())));
  EXPECT_TRUE(same(read, written));
}

TEST_F(AgeFiles, ManyThreadsKeepTheOrderAndTheMemoryLimit) {
  const With setting({{"MEMORY_LIMIT", "2M"}, {"THREADS", "6"}});
  plain = random.bytes(100 * chunk + 1);
  const size_t before = transfer::arena_totals().host_bytes;
  for (const gpucrypt_place place : {GPUCRYPT_ORDINARY, GPUCRYPT_GPU}) {
    const Placed data(place, plain);
    file.bytes.clear();
    const Writer writer = writer_to(file);
    ASSERT_OK(gpucrypt_age_writer_write(writer.get(), data.data(), data.size(), nullptr));
    ASSERT_OK(gpucrypt_age_writer_finish(writer.get(), nullptr));
    Data out;
    ASSERT_OK(read_all(reader_of(file, true), place, plain.size(), out));
    EXPECT_TRUE(same(out, plain));
    EXPECT_LE(transfer::arena_totals().host_bytes, before + (2U << 20U));
  }
}

TEST_F(AgeFiles, CallsFollowTheCallersStream) {
  plain = random.bytes(3 * chunk + 9);
  const Placed source(GPUCRYPT_GPU, plain);
  const Placed stale(GPUCRYPT_GPU, Data(plain.size(), 0xee));
  const Placed data(GPUCRYPT_GPU, Data(plain.size()));
  const auto stream = start_devices()->devices.first_usable().device().make_stream();
  const gpucrypt_order order = {stream->handle(), GPUCRYPT_ASYNC};
  ASSERT_OK(gpucrypt_copy(source.data(), data.data(), data.size(), &order));
  const Writer writer = writer_to(file);
  ASSERT_OK(gpucrypt_age_writer_write(writer.get(), data.data(), data.size(), &order));
  ASSERT_OK(gpucrypt_copy(stale.data(), data.data(), data.size(), &order));
  ASSERT_OK(gpucrypt_age_writer_finish(writer.get(), &order));
  const gpucrypt_age_range whole = {0, data.size(), data.data()};
  ASSERT_OK(gpucrypt_copy(stale.data(), data.data(), data.size(), &order));
  ASSERT_OK(gpucrypt_age_reader_read_ranges(reader_of(file, true).get(), &whole, 1, &order));
  ASSERT_OK(gpucrypt_synchronize(order.stream));
  EXPECT_TRUE(same(data.read(), plain));
}

// Pinned memory is the host's, and is looked at whenever ciphertext passes.
TEST_F(AgeFiles, PlaintextOfGpuMemoryStaysOffTheHost) {
  if (on_real_gpu()) GTEST_SKIP() << "only the emulated device lists its memory";
  struct Watched {
    File file;
    size_t sightings = 0;

    void look() {
      const Data mark(24, 0x5a);
      for (const auto& each : device::emulated::allocations()) {
        if (each.place != Place::gpu &&
            memmem(each.begin, each.size, mark.data(), mark.size()) != nullptr)
          ++sightings;
      }
    }
  } watched;
  const auto write = [](void* self, const void* buffer, size_t size) {
    static_cast<Watched*>(self)->look();
    return File::write(&static_cast<Watched*>(self)->file, buffer, size);
  };
  const auto read_at = [](void* self, uint64_t offset, void* buffer, size_t size) {
    static_cast<Watched*>(self)->look();
    return File::read_at(&static_cast<Watched*>(self)->file, offset, buffer, size);
  };
  const With setting({{"BUFFER_SIZE", "64K"}, {"THREADS", "1"}});
  const Placed data(GPUCRYPT_GPU, Data(6 * chunk, 0x5a));
  gpucrypt_age_writer* writer = nullptr;
  ASSERT_OK(gpucrypt_age_writer_to_stream(&writer, keys, write, &watched, 0));
  const Writer owner(writer, gpucrypt_age_writer_free);
  for (const size_t size : {size_t{100}, data.size()})
    ASSERT_OK(gpucrypt_age_writer_write(writer, data.data(), size, nullptr));
  ASSERT_OK(gpucrypt_age_writer_finish(writer, nullptr));
  gpucrypt_age_reader* reader = nullptr;
  ASSERT_OK(
      gpucrypt_age_reader_from_seekable(&reader, read_at, &watched, watched.file.bytes.size()));
  const Reader opened_file = unlocked(reader);
  const gpucrypt_age_range range = {3, data.size(), data.data()};
  ASSERT_OK(gpucrypt_age_reader_read_ranges(reader, &range, 1, nullptr));
  EXPECT_EQ(watched.sightings, 0U);
  Data on_host;
  ASSERT_OK(read_all(opened_file, GPUCRYPT_ORDINARY, data.size(), on_host));
  EXPECT_GT(watched.sightings, 0U) << "the watch does see plaintext that is meant for the host";
}

}  // namespace
}  // namespace gpucrypt::test
