#include "src/cli/support/command_line.h"

#include <gpucrypt.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <utility>

#include "src/cli/support/settings.h"

namespace gpucrypt::cli {
namespace {

constexpr int misuse_status = 2;

struct SettingFlag {
  const char* flag;
  const char* setting;
  const char* value_name;  // null for a switch
  const char* help;
};

constexpr SettingFlag setting_flags[] = {
    {"--device", "DEVICE", "WHICH", "auto, an index, a list, all, none or emulated"},
    {"--route", "ROUTE", "WHICH", "auto, gpu (an error without one) or cpu"},
    {"--transfer", "TRANSFER", "METHOD", "auto, pinned, zero-copy or pageable"},
    {"--buffer-size", "BUFFER_SIZE", "SIZE", "The size of a transfer slot"},
    {"--threads", "THREADS", "N", "The most threads that one call uses"},
    {"--memory-limit", "MEMORY_LIMIT", "SIZE", "The cap on the library's pinned and GPU buffers"},
    {"--threshold", "THRESHOLD", "SIZE", "Send calls of at least this size to the GPU"},
    {"--ciphers", "CIPHERS", "LIST", "The ciphers that the engine and provider offer"},
    {"--digests", "DIGESTS", "LIST", "The digests that the engine and provider offer"},
    {"--signatures", "SIGNATURES", "LIST", "The private keys that may go to the GPU"},
    {"--stats", "STATS", "FILE", "Append the statistics to this file"},
    {"--stats-interval", "STATS_INTERVAL", "SECONDS", "Also append them this often"},
    {"--fault", "FAULT", "KIND:N", "Make the emulated device fail"},
    {"--emulation", "EMULATION", "LIST", "How the emulated device behaves"},
    {"--gpu-pointers", "GPU_POINTERS", nullptr, "Let the provider take GPU pointers"},
    {"--verbose", "VERBOSE", nullptr, "Report the device and the timings"},
    {"--quiet", "QUIET", nullptr, "Show no warnings and no progress"},
    {"--trace", "TRACE", nullptr, "List stream operations; --trace=FILE writes them there"},
};

// CLI11 gives its own meaning to "[a,b]", "{}", "%%" and "++", and heeds "--" only before a first
// positional. Words that must stay text, such as an option's value "--", get this mark before them,
// which the options take off.
constexpr char text_mark = '\x1f';

// Whether the next word is the value of this one: an option, or the last in a bundle such as -ao.
bool takes_value(const CLI::App& app, const std::string& word) {
  const auto needs_one = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_min() > 0;
  };
  if (word.starts_with("--")) return needs_one(word);
  if (!word.starts_with('-')) return false;
  const auto letter = std::find_if(word.begin() + 1, word.end(), [&](char each) {
    return needs_one({'-', each});
  });
  return letter == word.end() - 1;
}

std::vector<std::string> mark_text(const CLI::App& app, const CLI::App& command,
                                   const std::vector<std::string>& words) {
  std::vector<std::string> marked;
  bool options_ended = false;
  bool value_follows = false;
  for (const std::string& word : words) {
    const bool is_value = value_follows;
    const auto is_option_with_value = [&](const std::string& name) {
      return !is_value && !options_ended && (takes_value(app, name) || takes_value(command, name));
    };
    value_follows = is_option_with_value(word);
    // CLI11 would fill an empty "--output=" with the next word.
    if (const std::string name = word.substr(0, word.size() - 1);
        word.starts_with("--") && word.ends_with('=') && is_option_with_value(name)) {
      marked.insert(marked.end(), {name, std::string(1, text_mark)});
      continue;
    }
    if (word == "--" && !is_value && !std::exchange(options_ended, true)) continue;
    const bool is_text = options_ended || word == "--" || word.starts_with('[') ||
                         word.starts_with(text_mark) || word == "{}" || word == "%%" ||
                         word == "++";
    marked.push_back(is_text ? text_mark + word : word);
  }
  return marked;
}

std::string unmarked(const std::string& word) {
  return word.substr(word.starts_with(text_mark) ? 1 : 0);
}

void declare_settings(CLI::App& app, std::map<std::string, std::string>& values) {
  for (const SettingFlag& each : setting_flags) {
    std::string& value = values[each.setting];
    CLI::Option* option =
        each.value_name != nullptr
            ? app.add_option(each.flag, value, each.help)->type_name(each.value_name)
            : app.add_flag(each.flag, value, each.help);
    option->group("Settings, before or after any command")->take_last();
  }
}

void apply_settings(const CLI::App& app, const std::map<std::string, std::string>& values) {
  for (const SettingFlag& each : setting_flags) {
    if (app.count(each.flag) == 0) continue;
    const std::string value = unmarked(values.at(each.setting));
    apply_setting(each.setting, value == "true" ? "1" : value);  // how CLI11 gives a bare switch
  }
}

// Returns the command that the words name, or else `app`.
const CLI::App& rewrite_words(const CLI::App& app, const std::vector<Command>& commands,
                              std::vector<std::string>& words) {
  size_t name = 0;
  while (name < words.size() && words[name].starts_with('-')) {
    name += takes_value(app, words[name]) ? 2 : 1;
  }
  if (name >= words.size()) return app;
  for (const Command& command : commands) {
    if (words[name] != command.name) continue;
    if (command.rewrite_words != nullptr) {
      std::vector<std::string> rest(words.begin() + name + 1, words.end());
      command.rewrite_words(rest);
      words.resize(name + 1);
      words.insert(words.end(), rest.begin(), rest.end());
    }
    return *app.get_subcommand(command.name);
  }
  return app;
}

CLI::Option* add_words(CLI::App& app, const char* names, std::vector<std::string>& values,
                       const char* help) {
  const auto keep = [&values](const std::vector<std::string>& given) {
    std::transform(given.begin(), given.end(), std::back_inserter(values), unmarked);
  };
  return app.add_option_function<std::vector<std::string>>(names, keep, help);
}

}  // namespace

void Arguments::flag(const char* names, bool& value, const char* help) {
  app_.add_flag(names, value, help);
}

void Arguments::option(const char* names, std::string& value, const char* help) {
  app_.add_option_function<std::string>(
      names, [&value](const std::string& given) { value = unmarked(given); }, help);
}

void Arguments::option(const char* names, std::optional<std::string>& value, const char* help) {
  app_.add_option_function<std::string>(
      names, [&value](const std::string& given) { value = unmarked(given); }, help);
}

void Arguments::option(const char* names, unsigned& value, const char* help) {
  app_.add_option(names, value, help);
}

void Arguments::option(const char* names, double& value, const char* help) {
  app_.add_option(names, value, help);
}

void Arguments::repeated(const char* names, std::vector<std::string>& values, const char* help) {
  CLI::Option* option = add_words(app_, names, values, help);
  option->allow_extra_args(option->get_positional());
}

void Arguments::list(const char* names, std::vector<std::string>& values, const char* help) {
  add_words(app_, names, values, help)->delimiter(',')->allow_extra_args(false);
}

int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  CLI::App app("Encrypts and hashes files on a GPU, and measures it.", "gpucrypt");
  app.set_version_flag("--version", [] { return std::string("gpucrypt ") + gpucrypt_version(); });
  app.require_subcommand(0, 1)->fallthrough();
  std::map<std::string, std::string> settings;
  declare_settings(app, settings);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    subcommand->footer("The settings that `gpucrypt --help` lists work here too.");
    Arguments arguments(*subcommand);
    command.declare(arguments);
  }

  const CLI::App& named = rewrite_words(app, commands, words);
  words = mark_text(app, named, words);
  std::reverse(words.begin(), words.end());  // the order that CLI11 takes
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : misuse_status;
  }
  apply_settings(app, settings);
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  std::cerr << app.help();
  return misuse_status;
}

}  // namespace gpucrypt::cli
