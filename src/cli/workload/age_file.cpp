#include "src/cli/workload/age_file.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <vector>

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {

AgeFile::AgeFile(int descriptor) : descriptor_(descriptor) {
  std::array<char, GPUCRYPT_AGE_KEY_TEXT_SIZE> identity{};
  gpucrypt_age_keys* keys = nullptr;
  check(gpucrypt_age_keygen(identity.data()));
  check(gpucrypt_age_keys_new(&keys));
  keys_.reset(keys);
  check(gpucrypt_age_keys_add(keys, GPUCRYPT_AGE_IDENTITIES, identity.data(), identity.size() - 1));
}

void AgeFile::seal(ConstBytes data) const {
  gpucrypt_age_writer* writer = nullptr;
  check(gpucrypt_age_writer_to_descriptor(&writer, keys_.get(), descriptor_, 0));
  const Owned<gpucrypt_age_writer> owner(writer, gpucrypt_age_writer_free);
  check(gpucrypt_age_writer_write(writer, data.data(), data.size(), nullptr));
  check(gpucrypt_age_writer_finish(writer, nullptr));
}

void AgeFile::open(Bytes data, size_t step) const {
  gpucrypt_age_reader* reader = nullptr;
  lseek(descriptor_, 0, SEEK_SET);
  check(gpucrypt_age_reader_from_descriptor(&reader, descriptor_));
  const Owned<gpucrypt_age_reader> owner(reader, gpucrypt_age_reader_free);
  check(gpucrypt_age_reader_unlock(reader, keys_.get()));
  std::vector<gpucrypt_age_range> ranges;
  for (size_t at = 0; at < data.size(); at += step) {
    ranges.push_back({at, std::min(step, data.size() - at), data.data() + at});
  }
  check(gpucrypt_age_reader_read_ranges(reader, ranges.data(), ranges.size(), nullptr));
}

}  // namespace gpucrypt::cli
