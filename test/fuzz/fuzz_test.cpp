// Gives each parser the same mutations of its seeds on every run.
#include <gtest/gtest.h>

#include <array>
#include <random>

#include "test/fuzz/targets.h"

namespace gpucrypt::fuzz {
namespace {

constexpr size_t inputs_per_target = 8000;
constexpr size_t longest_input = 4096;

class Mutator {
 public:
  explicit Mutator(const Target& target) : pool_(target.seeds) {}

  std::string next() {
    std::string input = any_of(pool_);
    for (size_t changes = 1 + below(2) * below(4); changes > 0; --changes) change(input);
    return input.substr(0, longest_input);
  }

  // Changes to an input that was taken reach further into a parser.
  void keep(const std::string& input) { pool_.push_back(input); }

 private:
  // The standard fixes the generator's numbers, but not those of its distributions.
  size_t below(size_t limit) { return random_() % limit; }

  template <class Choices>
  std::string any_of(const Choices& choices) {
    return choices[below(choices.size())];
  }

  void change(std::string& input) {
    static constexpr std::array tokens = {"\n",         "\r",
                                          "\r\n",       " ",
                                          "\t",         "=",
                                          "-",          "\\",
                                          "#",          ":",
                                          ",",          "(",
                                          ")",          "*",
                                          "0",          "1",
                                          "A",          "\x1b",
                                          "\xff",       "-1",
                                          "4294967296", "99999999999999999999"};
    const size_t at = below(input.size() + 1);
    const size_t size = 1 + below(below(4) == 0 ? 80 : 4);
    const std::string other = any_of(pool_);
    switch (below(7)) {
      case 0:
        input.replace(at, 1, 1, static_cast<char>(below(256)));
        break;
      case 1:
        input.replace(at, below(2), any_of(tokens));
        break;
      case 2:
        input.erase(at, size);
        break;
      case 3:
        input.resize(at);
        break;
      case 4:
        input.insert(at, input.substr(at, size));
        break;
      case 5:
        input.replace(at, below(2) * size, other.substr(below(other.size() + 1), size));
        break;
      default:
        input.insert(at, below(100), at < input.size() ? input[at] : '\0');
    }
  }

  std::mt19937_64 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same run every time.
  std::vector<std::string> pool_;
};

class Parser : public testing::TestWithParam<const Target*> {};

TEST_P(Parser, TakesItsSeeds) {
  for (const std::string& seed : GetParam()->seeds) {
    EXPECT_TRUE(GetParam()->parse(seed)) << testing::PrintToString(seed);
  }
}

TEST_P(Parser, KeepsItsRulesOnMutations) {
  Mutator mutator(*GetParam());
  size_t taken = 0;
  for (size_t i = 0; i < inputs_per_target; ++i) {
    const std::string input = mutator.next();
    // With no spare byte after it, a sanitizer sees a read past the end.
    const std::vector<char> exact(input.begin(), input.end());
    bool accepted = false;
    ASSERT_NO_THROW(accepted = GetParam()->parse({exact.empty() ? "" : exact.data(), exact.size()}))
        << testing::PrintToString(input);
    if (accepted && ++taken % 8 == 0) mutator.keep(input);
  }
  EXPECT_GT(taken, 0U);
  EXPECT_LT(taken, inputs_per_target);
}

std::vector<const Target*> every_target() {
  std::vector<const Target*> all;
  for (const Target& target : targets()) all.push_back(&target);
  return all;
}

INSTANTIATE_TEST_SUITE_P(Fuzz, Parser, testing::ValuesIn(every_target()),
                         [](const auto& each) { return each.param->name; });

}  // namespace
}  // namespace gpucrypt::fuzz

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
