// The command line. CLI11 is slow to compile, so only command_line.cpp includes it.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace gpucrypt::cli {

// Binds a subcommand's arguments to the fields of its options. Names are as CLI11 spells them:
// "-o,--output" is an option, and "FILE" a positional argument.
class Arguments {
 public:
  explicit Arguments(CLI::App& app) : app_(app) {}

  void flag(const char* names, bool& value, const char* help);
  void option(const char* names, std::string& value, const char* help);
  void option(const char* names, std::optional<std::string>& value, const char* help);
  void option(const char* names, unsigned& value, const char* help);
  void option(const char* names, double& value, const char* help);
  // One value each time that the option is given; a positional takes all that are left.
  void repeated(const char* names, std::vector<std::string>& values, const char* help);
  // The same, also split at commas.
  void list(const char* names, std::vector<std::string>& values, const char* help);

 private:
  CLI::App& app_;
};

struct Command {
  const char* name;
  const char* summary;
  std::function<void(Arguments&)> declare;
  // Returns the exit status. An exception is printed, and gives status 1.
  std::function<int()> run;
  // If set, rewrites the words after the command's name before they are parsed.
  void (*rewrite_words)(std::vector<std::string>& words) = nullptr;
};

template <class Options>
Command make_command(const char* name, const char* summary, void (*declare)(Arguments&, Options&),
                     int (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  return {name, summary, [=](Arguments& arguments) { declare(arguments, *options); },
          [=] { return run(*options); }};
}

// Applies the settings given as flags and runs the command named. Misuse gives status 2.
int run_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace gpucrypt::cli
