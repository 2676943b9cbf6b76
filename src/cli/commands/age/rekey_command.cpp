#include "src/cli/commands/age/age_streams.h"
#include "src/cli/commands/age/folder_job.h"
#include "src/cli/commands/commands.h"
#include "src/cli/secrets/path_checks.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

struct RekeyOptions : FileOptions {
  RecipientOptions recipients;
  bool ask_passphrase = false;
  PassphraseSource new_passphrase;
  bool reencrypt = false;
  std::vector<std::string> paths;
};

void declare(Arguments& arguments, RekeyOptions& options) {
  options.declare(arguments, "Open the files with the secret keys in this file");
  options.recipients.declare(arguments);
  arguments.flag("-p,--new-passphrase", options.ask_passphrase,
                 "Ask for a new passphrase, and seal with it");
  options.new_passphrase.declare(arguments, "new-passphrase", "the new passphrase");
  arguments.flag("--reencrypt", options.reencrypt,
                 "Encrypt again under a new file key, in place of rewriting only the header");
  arguments.repeated("FILE", options.paths, "The files to change, or with --recursive the folders");
}

class Rekeying {
 public:
  explicit Rekeying(const RekeyOptions& options)
      : options_(options),
        key_files_(options.key_files(options.recipients.files)),
        old_keys_(options.access),
        new_keys_(options.access),
        by_passphrase_(options.ask_passphrase || options.new_passphrase.is_named()) {
    if (by_passphrase_ != options.recipients.is_empty()) {
      fail("{}",
           by_passphrase_
               ? "a new passphrase cannot be combined with -r or -R"
               : "name the new recipients with -r or -R, or ask for a new passphrase with -p");
    }
    if (options.paths.empty()) fail("name the files to change");
    options.new_passphrase.list_file(key_files_);
    for (const std::string& path : options.paths) {
      if (path == "-") fail("rekey changes files in place, and takes no standard input");
    }
    refuse_shared_stream(options.paths[0], key_files_);
    old_keys_.add_openers(options.identity_files, options.passphrase);
    new_keys_.add_recipients(options.recipients);
    if (options.identity_files.empty()) old_keys_.fetch_passphrase();
    if (by_passphrase_)
      new_keys_.add_passphrase(options.new_passphrase.fetch("New passphrase: ", true));
  }

  // Each returns whether it succeeded, and otherwise has said why.
  bool change_file(const std::string& path) {
    try {
      refuse_to_replace_keys(path, key_files_);
      OutputFile output(path, nullptr, output_flags());
      InputFile input(path);
      Progress progress(input.remaining());
      convert(input, output, progress, Overlap::writing);
      output.commit();
      return true;
    } catch (const std::exception& error) {
      warn_about_file(path, error.what());
      return false;
    }
  }

  bool change_folder(const std::string& path) {
    const auto same_name = [](const std::string& name) {
      return has_age_suffix(name) ? std::optional(name) : std::nullopt;
    };
    try {
      return run_folder_job({path,
                             {},
                             key_files_,
                             output_flags(),
                             by_passphrase_ || old_keys_.may_use_passphrase(),
                             same_name,
                             std::bind_front(&Rekeying::convert, this)});
    } catch (const std::system_error& error) {
      warn(error.what());
      return false;
    }
  }

 private:
  unsigned output_flags() const { return options_.output_flags() | GPUCRYPT_OUTPUT_ATOMIC; }

  void convert(InputFile& input, OutputFile& output, Progress& progress, Overlap overlap) {
    try {
      AgeReader reader(input, old_keys_);
      if (options_.reencrypt) {
        // The old file is about to go, so the new one is always verified.
        AgeWriter writer(
            output, new_keys_,
            GPUCRYPT_AGE_VERIFY | (reader.has_trait(GPUCRYPT_AGE_ARMOR) ? GPUCRYPT_AGE_ARMOR : 0));
        copy_stream(reader, writer, progress, overlap);
        writer.finish();
      } else {
        reader.rekey(new_keys_, output);
        progress.advance(input.remaining().value_or(0));
      }
    } catch (const BadAgeFile& error) {
      fail("left as it is: {}", error.what());
    }
    if (struct stat file{}; fstat(input.descriptor(), &file) == 0 && file.st_nlink > 1) {
      warn_about_file(input.name(), "its other hard links still open with the old keys");
    }
  }

  const RekeyOptions& options_;
  std::vector<std::string> key_files_;
  AgeKeys old_keys_;
  AgeKeys new_keys_;
  bool by_passphrase_;
};

int run(const RekeyOptions& options) {
  Rekeying rekeying(options);
  int status = 0;
  for (const std::string& path : options.paths) {
    if (!(options.recursive ? rekeying.change_folder(path) : rekeying.change_file(path)))
      status = 1;
  }
  return status;
}

}  // namespace

Command rekey_command() {
  return make_command("rekey", "Change who can open age files", declare, run);
}

}  // namespace gpucrypt::cli
