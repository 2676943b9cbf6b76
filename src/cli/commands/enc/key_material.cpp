#include "src/cli/commands/enc/key_material.h"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "src/base/owned.h"
#include "src/base/spans.h"
#include "src/base/text_file.h"
#include "src/cli/secrets/read_secret.h"
#include "src/cli/support/failure.h"
#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

constexpr std::string_view magic = "Salted__";
constexpr std::string_view magic_in_base64 = "U2FsdGVkX1";
constexpr size_t usual_salt_size = 8;
constexpr size_t largest_salt = 16;
constexpr size_t largest_long_salt = 64;
constexpr int default_iterations = 10000;
constexpr size_t longest_line = 64 << 10;
// OpenSSL reads no more of a file than this, and the key must come out the same.
constexpr size_t pass_file_limit = 1023;
constexpr size_t kfile_limit = 127;

// A passphrase as OpenSSL reads it, with a warning for what its user may not expect.
SecretBytes first_line(InputFile& input, size_t limit, std::string_view line_ends,
                       bool data_follows = false) {
  const std::string_view whole = input.read_line(longest_line);
  if (whole.empty()) fail("{} is empty", input.name());
  std::string_view line = whole.substr(0, std::min(limit, whole.find('\0')));
  const auto remark = [&](const std::string& quirk) {
    warn_unless_quiet(text("the passphrase in {} {}, as with openssl", input.name(), quirk));
  };
  if (line.size() < without_line_end(whole).size()) {
    remark(text("is cut after {} bytes{}", line.size(),
                line.size() < limit ? ", at a zero byte" : ""));
  }
  // OpenSSL would take the rest of the line for data.
  if (data_follows && whole.size() > limit)
    fail("the passphrase before the data is longer than {} bytes", limit - 1);
  line = line.substr(0, line.find_last_not_of(line_ends) + 1);
  if (byte_order_mark(line) != ByteOrderMark::none)
    remark("begins with a byte order mark, which counts");
  if (line.ends_with('\r')) remark("ends in a carriage return, which counts (-kfile drops it)");
  warn_about_blanks(line, input.name());
  SecretBytes passphrase(line.begin(), line.end());
  if (!data_follows) warn_about_more_lines(input);
  return passphrase;
}

// Nothing if `source` is not of the form fd:N.
std::optional<int> descriptor_of(std::string_view source) {
  if (!source.starts_with("fd:")) return {};
  int number = -1;
  const auto [end, error] = std::from_chars(source.begin() + 3, source.end(), number);
  if (error != std::errc() || end != source.end() || number < 0)
    fail("fd: takes a descriptor's number");
  return number;
}

// Then the two may share a position, and reading one would take from the other.
bool is_standard_input(int descriptor) {
  struct stat ours {};
  struct stat standard {};
  return fstat(descriptor, &ours) == 0 && fstat(STDIN_FILENO, &standard) == 0 &&
         ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

// Nothing if `source` has none of the forms file:, fd: and stdin.
std::optional<std::string> path_of(const std::string& source) {
  if (source == "stdin") return "-";
  if (const auto number = descriptor_of(source)) {
    return is_standard_input(*number) ? "-" : text("/dev/fd/{}", *number);
  }
  if (!source.starts_with("file:")) return {};
  // To OpenSSL, this "-" is a file's name.
  return source == "file:-" && access("-", F_OK) == 0 ? "./-" : source.substr(source.find(':') + 1);
}

// Opening /dev/fd/N would begin a file anew, where OpenSSL goes on from the descriptor's position.
InputFile open_source(const std::string& source, const std::string& path) {
  if (const auto number = descriptor_of(source)) return {*number, source};
  return InputFile(path);
}

// Nothing if `source` names neither a path nor, with env:, a variable.
std::optional<SecretBytes> read_source(const std::string& source) {
  if (source.starts_with("env:")) {
    return secret_from_environment(source.substr(source.find(':') + 1));
  }
  const std::optional<std::string> path = path_of(source);
  if (!path) return {};
  InputFile file = open_source(source, *path);
  return first_line(file, pass_file_limit, "\n");
}

// The digits of -K. A file may have comments and blank lines, and wrap them as `xxd -p` does.
SecretBytes key_digits(const std::string& source) {
  const std::optional<std::string> path = path_of(source);
  const SecretBytes given =
      path ? secret_file(*path, longest_line)
           : read_source(source).value_or(SecretBytes(source.begin(), source.end()));
  const SecretBytes decoded = decode_text(as_text(given));
  SecretBytes digits;
  for (const std::string_view line : split(as_text(decoded), "\r\n")) {
    const std::string_view part = trimmed(line.substr(0, line.find('#')));
    digits.insert(digits.end(), part.begin(), part.end());
  }
  return digits;
}

bool passphrase_precedes_data(const EncOptions& options) {
  return options.pass == "stdin" && options.in == "-";
}

// As in OpenSSL, zeros fill a short value and a long one is cut. Old archives depend on both.
SecretBytes from_hex(std::string_view hex, size_t size, const char* what) {
  if (hex.empty()) fail("the {} is empty", what);
  SecretBytes digits(hex.begin(), hex.end());
  digits.resize(2 * size, '0');
  digits.push_back('\0');
  SecretBytes bytes(size);
  size_t written = 0;
  if (OPENSSL_hexstr2buf_ex(bytes.data(), size, &written, as_text(digits).data(), '\0') != 1 ||
      written != size) {
    fail("the {} is not in hex", what);
  }
  if (hex.size() != 2 * size) {
    warn_unless_quiet(text("the {} has {} hex digits, not {}: {}, as openssl does", what,
                           hex.size(), 2 * size,
                           hex.size() < 2 * size ? "adding zeros" : "ignoring the rest"));
  }
  return bytes;
}

bool uses_pbkdf2(const EncOptions& options) { return options.pbkdf2 || options.iterations; }

// OpenSSL reads 010 as octal, and 0x10 as hex.
int positive_number(const std::string& value, const char* option) {
  char* end = nullptr;
  const long long number = std::strtoll(value.c_str(), &end, 0);
  if (*end != '\0' || number < 1 || number > INT_MAX) fail("{} is from 1 to {}", option, INT_MAX);
  return static_cast<int>(number);
}

int iteration_count(const EncOptions& options) {
  return options.iterations ? positive_number(*options.iterations, "-iter") : default_iterations;
}

size_t salt_size(const EncOptions& options) {
  if (!options.salt_size || !uses_pbkdf2(options)) return usual_salt_size;
  const size_t size = positive_number(*options.salt_size, "-saltlen");
  if (options.long_salt && size > largest_long_salt) fail("-long-salt is for up to 64 bytes");
  if (size <= largest_salt || options.long_salt) return size;
  warn_unless_quiet(
      text("-saltlen {} counts as 16, as with openssl; a file that gpucrypt 1.0.0 wrote with it "
           "needs -long-salt",
           size));
  return largest_salt;
}

void find_salt(const EncOptions& options, InputStream& ciphertext, KeyMaterial& material) {
  const size_t size = salt_size(options);
  if (options.salt) {
    material.salt = from_hex(*options.salt, size, "salt");
    return;
  }
  SecretBytes header(magic.size() + size);
  if (!options.decrypt) {
    std::copy(magic.begin(), magic.end(), header.begin());
    if (RAND_bytes(&header[magic.size()], static_cast<int>(size)) != 1) fail("no random salt");
    material.header = header;
  } else if (ciphertext.read(header) != header.size() || !as_text(header).starts_with(magic)) {
    fail("the input does not begin with 'Salted__' and a salt: it may need -a, -nosalt, -S or -K");
  }
  material.salt_is_in_file = true;
  material.salt.assign(header.begin() + magic.size(), header.end());
}

// EVP_BytesToKey() with one round. That call needs OpenSSL's own cipher, and it may lack IDEA.
SecretBytes derive_the_old_way(const EVP_MD* digest, const SecretBytes& passphrase,
                               const SecretBytes& salt, size_t size) {
  SecretBytes derived;
  for (SecretBytes block; derived.size() < size;) {
    block.insert(block.end(), passphrase.begin(), passphrase.end());
    block.insert(block.end(), salt.begin(), salt.end());
    SecretBytes next(EVP_MD_get_size(digest));
    if (next.empty() ||
        EVP_Digest(block.data(), block.size(), next.data(), nullptr, digest, nullptr) != 1) {
      return {};
    }
    derived.insert(derived.end(), next.begin(), next.end());
    block = next;
  }
  return derived;
}

// The key, then the IV.
SecretBytes derive(const EncOptions& options, const SecretBytes& passphrase,
                   const SecretBytes& salt, size_t size) {
  const Owned<EVP_MD> digest(EVP_MD_fetch(nullptr, options.digest.c_str(), nullptr), EVP_MD_free);
  if (!digest) fail("unknown digest '{}'", options.digest);
  SecretBytes derived(size);
  if (!uses_pbkdf2(options)) {
    if (!options.decrypt) {
      warn_unless_quiet("this key derivation is weak: add -pbkdf2, or use `gpucrypt seal`");
    }
    derived = derive_the_old_way(digest.get(), passphrase, salt, size);
  } else if (PKCS5_PBKDF2_HMAC(as_text(passphrase).data(), static_cast<int>(passphrase.size()),
                               salt.data(), static_cast<int>(salt.size()), iteration_count(options),
                               digest.get(), static_cast<int>(size), derived.data()) != 1) {
    derived.clear();
  }
  if (derived.empty()) fail("cannot derive a key with {}", options.digest);
  return derived;
}

}  // namespace

void warn_about_unread_header(std::string_view ciphertext, const KeyMaterial& material) {
  if (material.salt_is_in_file) return;
  if (ciphertext.starts_with(magic)) {
    warn_unless_quiet(
        "the input begins with 'Salted__', which is being decrypted as data: it may need a "
        "passphrase, without -S or -nosalt");
  } else if (ciphertext.starts_with(magic_in_base64)) {
    warn_unless_quiet(
        "the input begins with 'Salted__' in Base64: it may need -a and a passphrase, without -S "
        "or -nosalt");
  }
}

std::vector<std::string> key_files(const EncOptions& options) {
  std::vector<std::string> paths;
  const auto add = [&](const std::optional<std::string>& path) {
    if (path) paths.push_back(*path);
  };
  add(options.passphrase_file);
  if (options.key) add(path_of(*options.key));
  if (options.pass && !options.passphrase && !options.passphrase_file &&
      !passphrase_precedes_data(options))
    add(path_of(*options.pass));
  return paths;
}

std::optional<SecretBytes> read_passphrase(const EncOptions& options, InputFile& input) {
  if (options.passphrase)
    return SecretBytes(options.passphrase->begin(), options.passphrase->end());
  if (options.passphrase_file) {
    InputFile file(*options.passphrase_file);
    SecretBytes line = first_line(file, kfile_limit, "\r\n");
    if (line.empty()) fail("the passphrase in {} is empty", file.name());
    return line;
  }
  if (!options.pass) {
    if (options.key) return {};
    return secret_from_terminal("Passphrase: ", !options.decrypt);
  }
  const std::string& source = *options.pass;
  if (source.starts_with("pass:")) {
    return SecretBytes(source.begin() + source.find(':') + 1, source.end());
  }
  auto passphrase = passphrase_precedes_data(options)
                        ? first_line(input, pass_file_limit, "\n", true)
                        : read_source(source);
  if (!passphrase) fail("-pass takes file:PATH, env:NAME, fd:N, stdin or pass:TEXT");
  return passphrase;
}

KeyMaterial make_key_material(const EncOptions& options, const gpucrypt_algorithm& cipher,
                              const std::optional<SecretBytes>& passphrase,
                              InputStream& ciphertext) {
  KeyMaterial material;
  if (passphrase) {
    if (!options.no_salt) find_salt(options, ciphertext, material);
    const SecretBytes derived =
        derive(options, *passphrase, material.salt, cipher.key_size + cipher.iv_size);
    material.key.assign(derived.begin(), derived.begin() + cipher.key_size);
    material.iv.assign(derived.begin() + cipher.key_size,
                       derived.begin() + cipher.key_size + cipher.iv_size);
  }
  if (options.key)
    material.key = from_hex(as_text(key_digits(*options.key)), cipher.key_size, "key");
  if (options.iv && cipher.iv_size > 0) {
    material.iv = from_hex(trimmed(*options.iv), cipher.iv_size, "IV");
  }
  if (material.iv.size() != cipher.iv_size) fail("{} needs -iv beside -K", cipher.name);
  return material;
}

}  // namespace gpucrypt::cli
