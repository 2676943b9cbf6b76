#include "src/base/owned.h"
#include "src/base/spans.h"
#include "src/cli/commands/commands.h"
#include "src/cli/commands/enc/key_material.h"
#include "src/cli/io/base64_stream.h"
#include "src/cli/io/file_pipeline.h"
#include "src/cli/io/output_file.h"
#include "src/cli/secrets/path_checks.h"
#include "src/cli/support/algorithms.h"
#include "src/cli/support/failure.h"

namespace gpucrypt::cli {
namespace {

constexpr size_t largest_cipher_block = 64;  // ChaCha20's

const gpucrypt_algorithm& chosen_cipher(const EncOptions& options) {
  const gpucrypt_algorithm* cipher = nullptr;
  for (const std::string& name : options.ciphers) {
    cipher = gpucrypt_algorithm_named(name.c_str());
    if (cipher == nullptr) fail("unknown cipher or option '{}'", name);
  }
  if (cipher == nullptr) fail("name a cipher, as in -aes-256-ctr: `gpucrypt info` lists them");
  if (options.ciphers.size() > 1) fail("name only one cipher");
  if (cipher->kind != GPUCRYPT_KIND_CIPHER || has_flag(*cipher, GPUCRYPT_XTS_SECTORS)) {
    fail("`openssl enc` has no format for {}; `gpucrypt seal` authenticates", options.ciphers[0]);
  }
  return *cipher;
}

void print_key_material(const KeyMaterial& material, FILE* stream) {
  for (const auto& [label, value] :
       {std::pair{"salt=", &material.salt}, {"key=", &material.key}, {"iv =", &material.iv}}) {
    if (value->empty()) continue;
    std::fputs(label, stream);
    for (const uint8_t each : *value) print_to(stream, "{:02X}", each);
    std::fputc('\n', stream);
  }
}

void transform_all(const EncOptions& options, const gpucrypt_algorithm& cipher,
                   const KeyMaterial& material, InputStream& source, OutputStream& sink,
                   Progress& progress) {
  const gpucrypt_direction direction = options.decrypt ? GPUCRYPT_DECRYPT : GPUCRYPT_ENCRYPT;
  gpucrypt_cipher* context = nullptr;
  check(gpucrypt_cipher_new(&context, cipher.name, direction, material.key.data(),
                            material.key.size(), material.iv.data(), material.iv.size(),
                            options.no_padding ? 0 : 1));
  const Owned<gpucrypt_cipher> owner(context, gpucrypt_cipher_free);
  bool first = true;
  const auto apply = [&](ConstBytes in, Bytes out, bool last) {
    if (std::exchange(first, false) && options.decrypt)
      warn_about_unread_header(as_text(in), material);
    size_t written = 0;
    size_t ending = 0;
    check(gpucrypt_cipher_update(context, in.data(), out.data(), in.size(), &written, nullptr));
    if (last) check(gpucrypt_cipher_final(context, out.data() + written, &ending));
    return written + ending;
  };
  sink.write(material.header);
  run_pipeline(source, {.unit = largest_cipher_block, .apply = apply}, &sink, progress);
}

int run(const EncOptions& options) {
  if (options.encrypt && options.decrypt) fail("choose one of -e and -d");
  const gpucrypt_algorithm& cipher = chosen_cipher(options);
  refuse_to_replace_keys(options.out, key_files(options));
  if (!options.only_print_key) refuse_shared_stream(options.in, key_files(options));
  InputFile input(options.in);
  std::optional<Base64Reader> decoder;
  if (options.base64 && options.decrypt) decoder.emplace(input);
  InputStream& source = decoder ? *decoder : static_cast<InputStream&>(input);

  const KeyMaterial material =
      make_key_material(options, cipher, read_passphrase(options, input), source);
  if (options.only_print_key) {
    print_key_material(material, stdout);
    return 0;
  }
  if (options.print_key) print_key_material(material, stderr);

  OutputFile output(options.out, &input, options.no_sync ? GPUCRYPT_OUTPUT_NO_SYNC : 0);
  std::optional<Base64Writer> encoder;
  if (options.base64 && !options.decrypt) encoder.emplace(output, options.one_line);
  Progress progress(source.remaining(), !output.is_terminal());
  transform_all(options, cipher, material, source,
                encoder ? *encoder : static_cast<OutputStream&>(output), progress);
  if (encoder) encoder->finish();
  output.commit();
  return 0;
}

}  // namespace

Command enc_command() {
  Command command =
      make_command("enc", "Encrypt or decrypt as `openssl enc` does, with its options",
                   declare_enc_options, run);
  command.rewrite_words = rewrite_enc_options;
  return command;
}

}  // namespace gpucrypt::cli
