#include "src/age/keys/plugin.h"

#include <algorithm>

#include "src/age/format/bech32.h"
#include "src/age/keys/plugin_process.h"
#include "src/base/base64.h"
#include "src/base/process.h"

namespace gpucrypt::age {
namespace {

constexpr size_t longest_name = 64;
constexpr size_t longest_error = 200;

// A token serves one program at a time.
struct PluginTurn {
  std::mutex lock;
};

// One run of a plugin. It answers by itself whatever is for the user.
class Conversation {
 public:
  Conversation(const std::string& program, const char* state_machine, const User& user)
      : turn_(per_process<PluginTurn>().lock),
        program_(program),
        user_(user),
        process_(program, state_machine, user.plugin_timeout) {}

  void send(const std::vector<std::string_view>& words, ConstBytes body = {}) {
    process_.send(words, body);
  }

  // Ends our part. `take` returns false for a command that it does not know.
  template <class Take>
  void listen(Take take) {
    send({"done"});
    for (;;) {
      Stanza command = process_.receive();
      if (command.type == "done") return;
      if (command.type == "error") {
        send({"ok"});
        std::ranges::replace_if(
            command.body, [](uint8_t c) { return c < ' ' || c == 127; }, ' ');
        bad_key("{}: {}", program_, trimmed(command.body).substr(0, longest_error));
      }
      if (!pass_to_user(command)) send({take(command) ? "ok" : "unsupported"});
    }
  }

  void expect(bool holds, const char* fault) const {
    if (!holds) bad_key("{} broke the plugin protocol: {}", program_, fault);
  }

 private:
  bool pass_to_user(const Stanza& command) {
    const std::string message = text("{}: {}", program_, command.body);
    if (command.type == "msg") {
      send({user_.tell(message) ? "ok" : "fail"});
    } else if (command.type == "request-secret" || command.type == "request-public") {
      const auto answer = user_.ask(
          command.type == "request-secret" ? GPUCRYPT_AGE_ASK_SECRET : GPUCRYPT_AGE_ASK_TEXT,
          message);
      answer ? send({"ok"}, *answer) : send({"fail"});
    } else if (command.type == "confirm") {
      confirm(command, message);
    } else {
      return false;
    }
    return true;
  }

  void confirm(const Stanza& command, std::string message) {
    expect(command.arguments.size() == 1 || command.arguments.size() == 2,
           "a question has no choices");
    for (size_t i = 0; i < command.arguments.size(); ++i) {
      const auto choice = from_base64(command.arguments[i], Base64::unpadded);
      expect(choice.has_value(), "a choice is not Base64");
      message += text(" [{}: {}]", i == 0 ? 'y' : 'n', choice.value_or(""));
    }
    const auto answer = user_.ask(GPUCRYPT_AGE_ASK_YES_OR_NO, message);
    if (!answer) return send({"fail"});
    send({"ok", has_prefix(trimmed(as_text(*answer)), "y") ? "yes" : "no"});
  }

  std::lock_guard<std::mutex> turn_;
  const std::string& program_;
  const User& user_;
  PluginProcess process_;
};

class PluginRecipient final : public Recipient {
 public:
  // A plugin can also seal for an identity.
  PluginRecipient(std::string program, SecretBytes key, bool is_identity)
      : program_(std::move(program)), key_(std::move(key)), is_identity_(is_identity) {}

  WrappedKey wrap(const FileKey& file_key, const User& user) const override {
    Conversation plugin(program_, "recipient-v1", user);
    plugin.send({is_identity_ ? "add-identity" : "add-recipient", as_text(key_)});
    plugin.send({"wrap-file-key"}, file_key);
    plugin.send({"extension-labels"});
    WrappedKey wrapped;
    bool has_labels = false;
    plugin.listen([&](const Stanza& command) {
      const std::vector<std::string>& words = command.arguments;
      if (command.type == "labels") {
        plugin.expect(!std::exchange(has_labels, true), "it sent its labels twice");
        wrapped.labels = {words.begin(), words.end()};
        return true;
      }
      if (command.type != "recipient-stanza") return false;
      plugin.expect(words.size() >= 2 && words[0] == "0",
                    "a stanza has no type, or is for another file");
      wrapped.stanzas.push_back({words[1], {words.begin() + 2, words.end()}, command.body});
      return true;
    });
    plugin.expect(!wrapped.stanzas.empty(), "it sent no stanza");
    return wrapped;
  }

  std::string to_text() const override {
    if (is_identity_) bad_key("only {} itself can tell the public key of its identity", program_);
    return std::string(as_text(key_));
  }

 private:
  std::string program_;
  SecretBytes key_;
  bool is_identity_;
};

class PluginIdentity final : public Identity {
 public:
  PluginIdentity(std::string program, SecretBytes key)
      : program_(std::move(program)), key_(std::move(key)) {}

  std::optional<FileKey> unwrap(const Header& header, const User& user) const override {
    Conversation plugin(program_, "identity-v1", user);
    plugin.send({"add-identity", as_text(key_)});
    for (const Stanza& stanza : header.stanzas) {
      std::vector<std::string_view> words = {"recipient-stanza", "0", stanza.type};
      words.insert(words.end(), stanza.arguments.begin(), stanza.arguments.end());
      plugin.send(words, as_bytes(stanza.body));
    }
    std::optional<FileKey> file_key;
    plugin.listen([&](Stanza& command) {
      if (command.type != "file-key") return false;
      plugin.expect(!file_key && command.arguments == std::vector<std::string>{"0"} &&
                        command.body.size() == sizeof(FileKey),
                    "a file key is repeated, for another file or of the wrong size");
      std::ranges::copy(command.body, file_key.emplace().begin());
      wipe(command.body.data(), command.body.size());
      return true;
    });
    return file_key;
  }

  Recipients recipients(const User& /*user*/) const override {
    return {std::make_shared<PluginRecipient>(program_, key_, true)};
  }

  bool may_ask_user() const override { return true; }

 private:
  std::string program_;
  SecretBytes key_;
};

// The program for a key that is `before`, a name, `after` and Bech32's data; empty if it is not.
std::string program_of(std::string_view line, std::string_view before, std::string_view after) {
  if (!has_prefix(line, before) || !is_bech32(line)) return {};
  const std::string_view prefix = line.substr(0, line.rfind('1') + 1);
  if (prefix.size() <= before.size() + after.size() || !prefix.ends_with(after)) return {};
  const std::string name =
      lower_case(prefix.substr(before.size(), prefix.size() - before.size() - after.size()));
  // Above all, no slash.
  if (name.size() > longest_name ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-._") != std::string::npos) {
    bad_key("a plugin's name is up to {} letters, digits and the signs + - . _", longest_name);
  }
  return "age-plugin-" + name;
}

}  // namespace

std::shared_ptr<const Recipient> parse_plugin_recipient(std::string_view line) {
  const std::string program = program_of(line, "age1", "1");
  if (program.empty()) return nullptr;
  const std::string key = lower_case(line);
  return std::make_shared<PluginRecipient>(program, SecretBytes(key.begin(), key.end()), false);
}

std::shared_ptr<const Identity> parse_plugin_identity(std::string_view line) {
  const std::string program = program_of(line, "AGE-PLUGIN-", "-1");
  if (program.empty()) return nullptr;
  SecretBytes key(line.begin(), line.end());
  for (uint8_t& c : key) c = c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c;
  return std::make_shared<PluginIdentity>(program, std::move(key));
}

}  // namespace gpucrypt::age
