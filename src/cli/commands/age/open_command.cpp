#include "src/base/owned.h"
#include "src/cli/commands/age/armor.h"
#include "src/cli/commands/age/file_options.h"
#include "src/cli/commands/age/keys.h"
#include "src/cli/commands/commands.h"
#include "src/cli/io/file_pipeline.h"
#include "src/cli/io/output_file.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

void declare(Arguments& arguments, FileOptions& options) {
  declare_files(arguments, options, "Try the secret keys in this file");
}

// Reads a file's header, and is then the source of its chunks.
class SealedFile final : public InputStream {
 public:
  SealedFile(InputStream& source, const std::string& name) : source_(source) {
    size_t header_size = 0;
    for (bool ended = false; header_size == 0 && !ended;) {
      const size_t known = start_.size();
      start_.resize(std::max<size_t>(2 * known, 256));
      const size_t size = known + source_.read(Bytes(start_).subspan(known));
      ended = size < start_.size();
      start_.resize(size);
      check(gpucrypt_age_inspect(start_.data(), size, &header_size, &kind_), name);
    }
    unread_ = start().subspan(header_size);
  }

  bool needs_passphrase() const { return kind_ == GPUCRYPT_AGE_PASSPHRASE; }
  ConstBytes start() const { return start_; }

  size_t read(Bytes buffer) override {
    const size_t size = take_bytes(unread_, buffer);
    return size + source_.read(buffer.subspan(size));
  }

  std::optional<uint64_t> remaining() const override {
    const std::optional<uint64_t> rest = source_.remaining();
    return rest ? std::optional(*rest + unread_.size()) : std::nullopt;
  }

  void interrupt() override { source_.interrupt(); }

 private:
  InputStream& source_;
  std::vector<uint8_t> start_;  // the header, and what was read with it
  ConstBytes unread_;           // of start_
  gpucrypt_age_key_kind kind_ = GPUCRYPT_AGE_IDENTITIES;
};

void open_stream(const gpucrypt_age* file, InputStream& source, OutputFile& output,
                 const std::string& name) {
  uint64_t next_chunk = 0;
  // Raised a block late, so that a pipe still gets every good chunk before the damage.
  std::optional<std::string> damage;
  const auto open = [&](ConstBytes in, Bytes out, bool last) {
    if (damage) fail("{}", *damage);
    size_t verified = 0;
    if (gpucrypt_age_open(file, next_chunk, last ? 1 : 0, in.data(), out.data(), in.size(),
                          &verified, nullptr) != GPUCRYPT_OK) {
      damage = name + ": " + gpucrypt_last_error();
    }
    next_chunk += in.size() / GPUCRYPT_AGE_SEALED_CHUNK_SIZE;
    return verified;
  };
  Progress progress(source.remaining(), !output.is_terminal());
  run_pipeline(source, {.unit = GPUCRYPT_AGE_SEALED_CHUNK_SIZE, .apply = open}, &output, progress);
  if (damage) fail("{}", *damage);
}

int run(const FileOptions& options) {
  check_paths(options, {});
  AgeKeys keys;
  keys.add_files(GPUCRYPT_AGE_IDENTITIES, options.identity_files);
  InputFile input(options.input);
  OutputFile output(options.output.value_or("-"), &input);
  input.await_typing(armor_end_line);
  std::optional<ArmorReader> armor;
  SealedFile sealed(is_armored(input) ? armor.emplace(input) : static_cast<InputStream&>(input),
                    input.name());
  // A script that gives identities expects no question.
  if (sealed.needs_passphrase() && (options.identity_files.empty() || options.names_passphrase())) {
    keys.add_passphrase(passphrase_for(options, false));
  }
  gpucrypt_age* unlocked = nullptr;
  check(gpucrypt_age_unlock(&unlocked, keys.get(), sealed.start().data(), sealed.start().size()),
        input.name());
  const Owned<gpucrypt_age> file(unlocked, gpucrypt_age_free);
  open_stream(file.get(), sealed, output, input.name());
  output.commit();
  return 0;
}

}  // namespace

Command open_command() {
  return make_command("open", "Verify and decrypt an age file", declare, run);
}

}  // namespace gpucrypt::cli
