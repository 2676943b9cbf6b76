#include "src/cli/commands/age/age_streams.h"

#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

// An exception cannot pass through the library, so it is kept until the call has returned.
template <class Body>
int keeping_failure(std::exception_ptr& failure, Body body) {
  try {
    body();
    return 0;
  } catch (const std::exception&) {
    failure = std::current_exception();
    return EIO;
  }
}

}  // namespace

AgeReader::AgeReader(InputFile& input, AgeKeys& keys) : input_(input) {
  gpucrypt_age_reader* reader = nullptr;
  check_call(input.remaining() ? gpucrypt_age_reader_from_descriptor(&reader, input.descriptor())
                               : gpucrypt_age_reader_from_stream(&reader, read_input, this));
  reader_.reset(reader);
  if (has_trait(GPUCRYPT_AGE_NEEDS_PASSPHRASE)) keys.fetch_passphrase();
  check_call(gpucrypt_age_reader_unlock(reader, keys.get()));
}

int AgeReader::read_input(void* self, void* buffer, size_t size, size_t* done) {
  auto& reader = *static_cast<AgeReader*>(self);
  return keeping_failure(reader.input_failure_, [&] {
    *done = reader.input_.read_some({static_cast<uint8_t*>(buffer), size});
  });
}

void AgeReader::check_call(gpucrypt_status status) const {
  if (input_failure_) std::rethrow_exception(input_failure_);
  if (status != GPUCRYPT_OK) throw BadAgeFile(gpucrypt_last_error());
}

size_t AgeReader::read_some(Bytes buffer) {
  size_t done = 0;
  if (!damage_) {
    keeping_failure(damage_, [&] {
      check_call(
          gpucrypt_age_reader_read(reader_.get(), buffer.data(), buffer.size(), &done, nullptr));
    });
  }
  if (damage_ && done == 0) std::rethrow_exception(damage_);
  return done;
}

size_t AgeReader::read(Bytes buffer) {
  size_t done = 0;
  for (size_t size = 1; size != 0 && done < buffer.size(); done += size)
    size = read_some(buffer.subspan(done));
  return done;
}

void AgeReader::rekey(const AgeKeys& keys, OutputFile& output) {
  check_call(gpucrypt_age_reader_rekey(reader_.get(), keys.get(), output.descriptor()));
}

AgeWriter::AgeWriter(OutputStream& sink, const AgeKeys& keys, unsigned flags) : sink_(sink) {
  gpucrypt_age_writer* writer = nullptr;
  check_call(gpucrypt_age_writer_to_stream(&writer, keys.get(), write_output, this, flags));
  writer_.reset(writer);
}

int AgeWriter::write_output(void* self, const void* buffer, size_t size) {
  auto& writer = *static_cast<AgeWriter*>(self);
  return keeping_failure(writer.output_failure_, [&] {
    writer.sink_.write({static_cast<const uint8_t*>(buffer), size});
  });
}

void AgeWriter::check_call(gpucrypt_status status) const {
  if (output_failure_) std::rethrow_exception(output_failure_);
  check(status);
}

void AgeWriter::write(ConstBytes data) {
  check_call(gpucrypt_age_writer_write(writer_.get(), data.data(), data.size(), nullptr));
}

void AgeWriter::finish() { check_call(gpucrypt_age_writer_finish(writer_.get(), nullptr)); }

}  // namespace gpucrypt::cli
