// A key, and files in memory, for the tests of readers and writers.
#pragma once

#include <gpucrypt_age.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <deque>

#include "src/base/owned.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {

inline constexpr size_t chunk = GPUCRYPT_AGE_CHUNK_SIZE;
inline constexpr size_t sealed_chunk = GPUCRYPT_AGE_SEALED_CHUNK_SIZE;
inline constexpr size_t header_size = 184;

using Reader = Owned<gpucrypt_age_reader>;
using Writer = Owned<gpucrypt_age_writer>;

inline Data slice(const Data& data, size_t offset, size_t size) {
  return {data.begin() + offset, data.begin() + offset + size};
}

// A file in memory, behind each kind of callback.
struct File {
  Data bytes;
  size_t position = 0;
  size_t step = SIZE_MAX;     // the most that a stream gives at once
  size_t arrived = SIZE_MAX;  // reading past this would wait, and fails
  std::atomic<size_t> bytes_read = 0;

  static int read_at(void* self, uint64_t offset, void* buffer, size_t size) {
    File& file = *static_cast<File*>(self);
    if (offset + size > file.arrived) return ETIMEDOUT;
    std::copy_n(file.bytes.begin() + offset, size, static_cast<uint8_t*>(buffer));
    file.bytes_read += size;
    return 0;
  }

  static int read(void* self, void* buffer, size_t size, size_t* done) {
    File& file = *static_cast<File*>(self);
    if (file.position == file.arrived) return ETIMEDOUT;
    *done = std::min({size, file.step, std::min(file.bytes.size(), file.arrived) - file.position});
    file.position += *done;
    return read_at(self, file.position - *done, buffer, *done);
  }

  static int write(void* self, const void* buffer, size_t size) {
    File& file = *static_cast<File*>(self);
    if (file.bytes.size() + size > file.arrived) return ENOSPC;
    const auto* first = static_cast<const uint8_t*>(buffer);
    file.bytes.insert(file.bytes.end(), first, first + size);
    return 0;
  }
};

class AgeFiles : public testing::Test {
 protected:
  void SetUp() override {
    char identity[GPUCRYPT_AGE_KEY_TEXT_SIZE];
    ASSERT_OK(gpucrypt_age_keygen(identity));
    ASSERT_OK(gpucrypt_age_keys_new(&keys));
    ASSERT_OK(
        gpucrypt_age_keys_add(keys, GPUCRYPT_AGE_IDENTITIES, identity, std::strlen(identity)));
  }

  void TearDown() override { gpucrypt_age_keys_free(keys); }

  Writer writer_to(File& to, unsigned flags = 0) const {
    gpucrypt_age_writer* writer = nullptr;
    EXPECT_OK(gpucrypt_age_writer_to_stream(&writer, keys, File::write, &to, flags));
    return {writer, gpucrypt_age_writer_free};
  }

  Reader unlocked(gpucrypt_age_reader* reader) const {
    EXPECT_OK(gpucrypt_age_reader_unlock(reader, keys));
    return {reader, gpucrypt_age_reader_free};
  }

  Reader reader_of(File& from, bool seekable) const {
    gpucrypt_age_reader* reader = nullptr;
    from.position = 0;
    EXPECT_OK(seekable ? gpucrypt_age_reader_from_seekable(&reader, File::read_at, &from,
                                                           from.bytes.size())
                       : gpucrypt_age_reader_from_stream(&reader, File::read, &from));
    return unlocked(reader);
  }

  // Makes `plain` and `file`, on the CPU.
  void make_file(size_t size, unsigned flags = 0) {
    const With cpu({{"ROUTE", "cpu"}});
    plain = random.bytes(size);
    file.bytes.clear();
    const Writer writer = writer_to(file, flags);
    ASSERT_OK(gpucrypt_age_writer_write(writer.get(), plain.data(), size, nullptr));
    ASSERT_OK(gpucrypt_age_writer_finish(writer.get(), nullptr));
  }

  // By OpenSSL, through the calls that share no code with a reader's.
  Data opened(const Data& sealed) const {
    const With cpu({{"ROUTE", "cpu"}});
    gpucrypt_age* key = nullptr;
    EXPECT_OK(gpucrypt_age_unlock(&key, keys, sealed.data(), sealed.size()));
    Data out(sealed.size());
    size_t size = 0;
    EXPECT_OK(gpucrypt_age_open(key, 0, 1, sealed.data() + header_size, out.data(),
                                sealed.size() - header_size, &size, nullptr));
    gpucrypt_age_free(key);
    return slice(out, 0, size);
  }

  // Reads in steps until the end or a failure.
  static gpucrypt_status read_all(const Reader& reader, gpucrypt_place place, size_t step,
                                  Data& out) {
    const Placed buffer(place, Data(step));
    for (size_t done = 0;;) {
      const gpucrypt_status status =
          gpucrypt_age_reader_read(reader.get(), buffer.data(), step, &done, nullptr);
      const Data got = buffer.read();
      out.insert(out.end(), got.begin(), got.begin() + done);
      if (status != GPUCRYPT_OK || done == 0) return status;
    }
  }

  // Reads ranges at random: tiny, large, overlapping, and each in a place of its own.
  void check_ranges(const Reader& reader, bool with_gpu_memory) {
    std::deque<Placed> buffers;
    std::vector<gpucrypt_age_range> ranges;
    for (size_t count = random.between(1, 12); count-- > 0;) {
      const size_t offset = random.between(0, plain.size()) / (random.chance(30) ? chunk : 1);
      const size_t size =
          random.between(0, std::min(plain.size() - offset, random.chance(50) ? 100 : 6 * chunk));
      const Placed& buffer = buffers.emplace_back(
          places[random.between(0, with_gpu_memory ? 2 : 1)], Data(size), random.between(0, 3));
      ranges.push_back({offset, size, buffer.data()});
    }
    ASSERT_OK(gpucrypt_age_reader_read_ranges(reader.get(), ranges.data(), ranges.size(), nullptr));
    for (size_t i = 0; i < ranges.size(); ++i) {
      EXPECT_TRUE(same(buffers[i].read(), slice(plain, ranges[i].offset, ranges[i].size)));
    }
  }

  gpucrypt_age_keys* keys = nullptr;
  Random random{"age files"};
  Data plain;
  File file;
};

}  // namespace gpucrypt::test
