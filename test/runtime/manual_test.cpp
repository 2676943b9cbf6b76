// The manual lists exactly what the code has.
#include <fstream>
#include <set>

#include "src/runtime/settings/definitions.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {
namespace {

using Names = std::set<std::string>;

std::vector<std::string> code_words(std::string_view cell) {
  std::vector<std::string> words;
  for (const std::string_view item : split(cell, ",")) {
    if (item.size() > 2 && item.front() == '`' && item.back() == '`')
      words.emplace_back(item.substr(1, item.size() - 2));
  }
  return words;
}

class Manual : public testing::Test {
 protected:
  void SetUp() override {
    if (std::getenv("GPUCRYPT_SOURCE") == nullptr) GTEST_SKIP() << "GPUCRYPT_SOURCE is not set";
  }

  // The code words in the first column of the table with this heading, each joined to any in the
  // second if `joined`.
  static Names listed(const std::string& page, const std::string& heading, bool joined = false) {
    std::ifstream file(text("{}/docs/{}", std::getenv("GPUCRYPT_SOURCE"), page));
    std::string line;
    while (std::getline(file, line) && !line.starts_with("| " + heading + " |")) {
    }
    Names names;
    while (std::getline(file, line) && line.starts_with("|")) {
      const auto cells = split(line, "|");
      const auto endings = code_words(joined && cells.size() > 1 ? cells[1] : "");
      for (const std::string& word : code_words(cells[0])) {
        if (endings.empty()) names.insert(word);
        for (const std::string& ending : endings) names.insert(text("{}-{}", word, ending));
      }
    }
    return names;
  }
};

TEST_F(Manual, ListsEveryAlgorithm) {
  Names in_code;
  for (const Algorithm& algorithm : algorithms()) in_code.insert(algorithm.name);
  Names in_manual = listed("algorithms.md", "Families", true);
  in_manual.merge(listed("algorithms.md", "Names"));
  EXPECT_EQ(in_manual, in_code);
}

TEST_F(Manual, ListsEverySettingAndReason) {
  Names in_code;
  for (const SettingDefinition& definition : setting_definitions()) in_code.insert(definition.name);
  EXPECT_EQ(listed("settings.md", "Setting"), in_code);
  EXPECT_EQ(listed("settings.md", "Reason"), Names(reason_names.begin(), reason_names.end()));
}

}  // namespace
}  // namespace gpucrypt::test
