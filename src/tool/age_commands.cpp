#include <gpucrypt_age.h>

#include <algorithm>
#include <ctime>

#include "src/tool/age_armor.h"
#include "src/tool/commands.h"
#include "src/tool/failure.h"
#include "src/tool/output.h"
#include "src/tool/pipeline.h"
#include "src/tool/shared_stream.h"

namespace gpucrypt::tool {
namespace {

using FileKey = std::unique_ptr<gpucrypt_age, void (*)(gpucrypt_age*)>;

void check_about(const std::string& subject, gpucrypt_status status) {
  if (status != GPUCRYPT_OK) fail(subject + ": " + gpucrypt_last_error());
}

class Keys {
 public:
  Keys() { check(gpucrypt_age_keys_new(&keys_)); }
  Keys(const Keys&) = delete;
  Keys& operator=(const Keys&) = delete;
  ~Keys() { gpucrypt_age_keys_free(keys_); }

  const gpucrypt_age_keys* get() const { return keys_; }

  void add(gpucrypt_age_key_kind kind, ConstBytes text, const std::string& origin) {
    check_about(origin, gpucrypt_age_keys_add(keys_, kind, text.data(), text.size()));
  }

  void add_files(gpucrypt_age_key_kind kind, const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      // The error for a missing file would print the key.
      if (path.find("AGE-SECRET-KEY-") != std::string::npos && access(path.c_str(), F_OK) != 0) {
        fail("give the file that holds a key, not the key");
      }
      add(kind, secret_file(path, GPUCRYPT_AGE_MAX_TEXT_SIZE),
          path == "-" ? "standard input" : path);
    }
  }

  void add_passphrase(const Secret& passphrase) {
    check(gpucrypt_age_keys_add(keys_, GPUCRYPT_AGE_PASSPHRASE, passphrase.data(),
                                passphrase.size()));
  }

  std::string recipients() const {
    char* text = nullptr;
    check(gpucrypt_age_keys_recipients(keys_, &text));
    return std::unique_ptr<char, void (*)(char*)>(text, gpucrypt_free_text).get();
  }

 private:
  gpucrypt_age_keys* keys_ = nullptr;
};

// ---- What seal and open share ----

struct FileOptions {
  std::string input = "-";
  std::optional<std::string> output;
  std::vector<std::string> identity_files;
  std::optional<std::string> passphrase_file;
  std::optional<std::string> passphrase_variable;

  bool names_passphrase() const { return passphrase_file || passphrase_variable; }
};

void declare_files(Arguments& arguments, FileOptions& options, const char* identity_help) {
  arguments.repeated("-i,--identity", options.identity_files, identity_help);
  arguments.option("--passphrase-file", options.passphrase_file,
                   "Use this file's first line as the passphrase");
  arguments.option("--passphrase-env", options.passphrase_variable,
                   "Use this environment variable as the passphrase");
  arguments.option("-o,--output", options.output, "Where to write (default: standard output)");
  arguments.option("INPUT", options.input, "What to read (default: standard input)");
}

// Standard input can hold only one thing, and the output must not take the place of a key.
void check_paths(const FileOptions& options, std::vector<std::string> key_files) {
  if (options.passphrase_file && options.passphrase_variable) {
    fail("--passphrase-file and --passphrase-env exclude each other");
  }
  key_files.insert(key_files.end(), options.identity_files.begin(), options.identity_files.end());
  if (options.passphrase_file) key_files.push_back(*options.passphrase_file);
  refuse_shared_stream(options.input, key_files);
  refuse_to_replace_keys(options.output.value_or("-"), key_files);
}

Secret passphrase_for(const FileOptions& options, bool is_new) {
  if (options.passphrase_file) return secret_from_file(*options.passphrase_file);
  if (options.passphrase_variable) return secret_from_environment(*options.passphrase_variable);
  return secret_from_terminal("Passphrase: ", is_new);
}

// ---- seal ----

struct SealOptions : FileOptions {
  std::vector<std::string> recipients;
  std::vector<std::string> recipient_files;
  bool passphrase = false;
  bool armor = false;
};

void declare_seal(Arguments& arguments, SealOptions& options) {
  arguments.repeated("-r,--recipient", options.recipients, "Seal for this public key (age1...)");
  arguments.repeated("-R,--recipients-file", options.recipient_files,
                     "Seal for the public keys in this file");
  arguments.flag("-p,--passphrase", options.passphrase, "Ask for a passphrase, and seal with it");
  arguments.flag("-a,--armor", options.armor, "Write ASCII text");
  declare_files(arguments, options, "Seal for the secret keys in this file");
}

void seal_stream(const Keys& keys, Source& source, Sink& sink, bool show_progress) {
  gpucrypt_age* created = nullptr;
  const void* header = nullptr;
  size_t header_size = 0;
  check(gpucrypt_age_create(&created, keys.get(), &header, &header_size));
  const FileKey file(created, gpucrypt_age_free);
  sink.write({static_cast<const uint8_t*>(header), header_size});

  uint64_t next_chunk = 0;
  const auto seal = [&](ConstBytes in, Bytes out, bool last) {
    check(gpucrypt_age_seal(file.get(), next_chunk, last ? 1 : 0, in.data(), out.data(), in.size(),
                            nullptr));
    const size_t chunks = in.empty() ? 1 : (in.size() - 1) / GPUCRYPT_AGE_CHUNK_SIZE + 1;
    next_chunk += chunks;
    return in.size() + chunks * GPUCRYPT_AGE_TAG_SIZE;
  };
  Progress progress(source.remaining(), show_progress);
  run_pipeline(
      source,
      {.unit = GPUCRYPT_AGE_CHUNK_SIZE, .growth_per_unit = GPUCRYPT_AGE_TAG_SIZE, .apply = seal},
      &sink, progress);
}

int run_seal(const SealOptions& options) {
  const bool by_passphrase = options.passphrase || options.names_passphrase();
  const bool by_keys = !options.recipients.empty() || !options.recipient_files.empty() ||
                       !options.identity_files.empty();
  if (by_passphrase == by_keys) {
    fail(by_keys ? "a passphrase cannot be combined with -r, -R or -i"
                 : "name the recipients with -r, -R or -i, or ask for a passphrase with -p");
  }
  check_paths(options, options.recipient_files);
  Keys keys;
  for (size_t i = 0; i < options.recipients.size(); ++i) {
    keys.add(GPUCRYPT_AGE_RECIPIENTS, as_bytes(options.recipients[i]),
             options.recipients.size() == 1 ? "-r" : "-r number " + std::to_string(i + 1));
  }
  keys.add_files(GPUCRYPT_AGE_RECIPIENTS, options.recipient_files);
  keys.add_files(GPUCRYPT_AGE_IDENTITIES, options.identity_files);

  Input input(options.input);
  Output output(options.output.value_or("-"), &input);
  if (output.is_terminal() && !options.armor && !options.output) {
    fail("the output is binary, and this is a terminal: use -a or -o");
  }
  if (by_passphrase) keys.add_passphrase(passphrase_for(options, true));
  if (options.armor) {
    ArmorWriter armor(output);
    seal_stream(keys, input, armor, !output.is_terminal());
    armor.finish();
  } else {
    seal_stream(keys, input, output, !output.is_terminal());
  }
  output.commit();
  return 0;
}

// ---- open ----

void declare_open(Arguments& arguments, FileOptions& options) {
  declare_files(arguments, options, "Try the secret keys in this file");
}

// Reads a file's header, and is then the source of its chunks.
class SealedFile final : public Source {
 public:
  SealedFile(Source& source, const std::string& name) : source_(source) {
    for (bool ended = false; consumed_ == 0 && !ended;) {
      const size_t known = start_.size();
      start_.resize(std::max<size_t>(2 * known, 256));
      const size_t size = known + source_.read(Bytes(start_).subspan(known));
      ended = size < start_.size();
      start_.resize(size);
      check_about(name, gpucrypt_age_inspect(start_.data(), size, &consumed_, &kind_));
    }
  }

  bool needs_passphrase() const { return consumed_ != 0 && kind_ == GPUCRYPT_AGE_PASSPHRASE; }
  ConstBytes start() const { return start_; }

  size_t read(Bytes buffer) override {
    const size_t size = std::min(buffer.size(), start_.size() - consumed_);
    std::copy_n(start_.data() + consumed_, size, buffer.data());
    consumed_ += size;
    return size + source_.read(buffer.subspan(size));
  }

  std::optional<uint64_t> remaining() const override {
    const std::optional<uint64_t> rest = source_.remaining();
    return rest ? std::optional(*rest + start_.size() - consumed_) : std::nullopt;
  }

  void interrupt() override { source_.interrupt(); }

 private:
  Source& source_;
  std::vector<uint8_t> start_;  // the header, and what was read with it
  size_t consumed_ = 0;
  gpucrypt_age_key_kind kind_ = GPUCRYPT_AGE_IDENTITIES;
};

void open_stream(const FileKey& file, Source& source, Output& output, const std::string& name) {
  uint64_t next_chunk = 0;
  // Raised a block late, so that a pipe still gets every good chunk before the damage.
  std::optional<std::string> damage;
  const auto open = [&](ConstBytes in, Bytes out, bool last) {
    if (damage) fail(*damage);
    size_t verified = 0;
    if (gpucrypt_age_open(file.get(), next_chunk, last ? 1 : 0, in.data(), out.data(), in.size(),
                          &verified, nullptr) != GPUCRYPT_OK) {
      damage = name + ": " + gpucrypt_last_error();
    }
    next_chunk += in.size() / GPUCRYPT_AGE_SEALED_CHUNK_SIZE;
    return verified;
  };
  Progress progress(source.remaining(), !output.is_terminal());
  run_pipeline(source, {.unit = GPUCRYPT_AGE_SEALED_CHUNK_SIZE, .apply = open}, &output, progress);
  if (damage) fail(*damage);
}

int run_open(const FileOptions& options) {
  check_paths(options, {});
  Keys keys;
  keys.add_files(GPUCRYPT_AGE_IDENTITIES, options.identity_files);
  Input input(options.input);
  Output output(options.output.value_or("-"), &input);
  std::optional<ArmorReader> armor;
  SealedFile sealed(is_armored(input) ? armor.emplace(input) : static_cast<Source&>(input),
                    input.name());
  // A script that gives identities expects no question.
  if (sealed.needs_passphrase() && (options.identity_files.empty() || options.names_passphrase())) {
    keys.add_passphrase(passphrase_for(options, false));
  }
  gpucrypt_age* unlocked = nullptr;
  check_about(input.name(), gpucrypt_age_unlock(&unlocked, keys.get(), sealed.start().data(),
                                                sealed.start().size()));
  open_stream(FileKey(unlocked, gpucrypt_age_free), sealed, output, input.name());
  output.commit();
  return 0;
}

// ---- keygen ----

struct KeygenOptions {
  std::string output = "-";
  bool convert = false;
  std::optional<std::string> input;
};

void declare_keygen(Arguments& arguments, KeygenOptions& options) {
  arguments.option("-o,--output", options.output,
                   "Where to write (default: standard output); no file is replaced");
  arguments.flag("-y", options.convert,
                 "Write the public keys of the secret keys in INPUT instead");
  arguments.option("INPUT", options.input, "For -y (default: standard input)");
}

std::string time_now() {
  const time_t now = time(nullptr);
  tm parts{};
  std::string text(32, '\0');
  text.resize(strftime(text.data(), text.size(), "%FT%TZ", gmtime_r(&now, &parts)));
  return text;
}

void write_new_identity(Output& output) {
  Secret identity(GPUCRYPT_AGE_KEY_TEXT_SIZE);
  check(gpucrypt_age_keygen(reinterpret_cast<char*>(identity.data())));
  identity.back() = '\n';
  Keys keys;
  keys.add(GPUCRYPT_AGE_IDENTITIES, identity, "the new key");
  output.write(as_bytes("# created: " + time_now() + "\n# public key: " + keys.recipients()));
  output.write(identity);
  const bool on_terminal = output.is_terminal();
  output.commit();
  if (!on_terminal) std::fprintf(stderr, "Public key: %s", keys.recipients().c_str());
}

int run_keygen(const KeygenOptions& options) {
  if (options.input && !options.convert) fail("keygen reads a file only with -y: write with -o");
  Output output(options.output, nullptr, OutputKind::key);
  if (options.convert) {
    Keys keys;
    keys.add_files(GPUCRYPT_AGE_IDENTITIES, {options.input.value_or("-")});
    output.write(as_bytes(keys.recipients()));
    output.commit();
    return 0;
  }
  struct stat file {};
  if (options.output == "-" && fstat(STDOUT_FILENO, &file) == 0 && S_ISREG(file.st_mode) &&
      (file.st_mode & S_IROTH) != 0) {
    warn("anyone may read the file that this secret key goes to; -o makes a private one");
  }
  write_new_identity(output);
  return 0;
}

}  // namespace

Command keygen_command() {
  return make_command("keygen", "Make an age key pair", declare_keygen, run_keygen);
}

Command seal_command() {
  return make_command("seal", "Encrypt a file in the age format", declare_seal, run_seal);
}

Command open_command() {
  return make_command("open", "Verify and decrypt an age file", declare_open, run_open);
}

}  // namespace gpucrypt::tool
