#include "test/support/fixture.h"

#include <openssl/crypto.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "test/support/sanitizer.h"

namespace gpucrypt::test {
namespace {

constexpr size_t guard_size = 256;
constexpr uint8_t guard = 0xc3;

bool other_threads_sleep() {
  size_t awake = 0;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string status;
    std::getline(std::ifstream(thread.path() / "stat"), status);
    awake += status.find(") S ") == std::string::npos ? 1 : 0;
  }
  return awake <= 1;
}

// A sanitizer's allocator stays locked in a child if another thread was inside it at the fork. One
// look could miss a thread that another wakes meanwhile.
void wait_for_other_threads_to_sleep() {
  for (int looks = 0, quiet_looks = 0; looks < 20'000 && quiet_looks < 3; ++looks) {
    usleep(1000);
    quiet_looks = other_threads_sleep() ? quiet_looks + 1 : 0;
  }
}

std::map<std::string, std::string>& current_settings() {
  static std::map<std::string, std::string> values;
  return values;
}

void set(const std::string& name, const std::string& value) {
  EXPECT_OK(gpucrypt_set(name.c_str(), value.empty() ? nullptr : value.c_str()));
  current_settings()[name] = value;
}

nlohmann::json read_json(gpucrypt_status (*report)(char**)) {
  char* text = nullptr;
  EXPECT_OK(report(&text));
  auto json = nlohmann::json::parse(text);
  gpucrypt_free_text(text);
  return json;
}

std::map<std::string, uint64_t> read_counts() {
  const auto statistics = read_json(gpucrypt_statistics);
  std::map<std::string, uint64_t> counts;
  for (const char* name : {"gpu_bytes", "cpu_bytes", "launches", "faults"}) {
    counts[name] = statistics.at(name);
  }
  for (const auto& algorithm : statistics.at("algorithms")) {
    for (const char* name : {"gpu_operations", "cpu_operations"}) {
      counts[name] += algorithm.value(name, 0U);
    }
    for (const auto& [reason, bytes] : algorithm.at("cpu_reasons").items()) {
      counts[reason] += bytes.get<uint64_t>();
    }
  }
  return counts;
}

std::vector<std::string> columns_of(const std::string& line) {
  std::vector<std::string> columns;
  std::istringstream stream(line);
  for (std::string column; std::getline(stream, column, '\t');) {
    columns.push_back(column == "-" ? "" : column);
  }
  return columns;
}

}  // namespace

std::string test_device() {
  const char* device = std::getenv("GPUCRYPT_TEST_DEVICE");
  return device != nullptr ? device : "emulated";
}

bool on_real_gpu() { return !test_device().starts_with("emulated"); }

With::With(std::initializer_list<std::pair<std::string, std::string>> changes) {
  for (const auto& [name, value] : changes) {
    before_.emplace(name, current_settings()[name]);
    set(name, value);
  }
}

With::~With() {
  for (const auto& [name, value] : before_) set(name, value);
}

Tally::Tally() : start_(read_counts()) {}

uint64_t Tally::gain(const std::string& name) const {
  return read_counts()[name] - (start_.contains(name) ? start_.at(name) : 0);
}

uint64_t Tally::gpu_bytes() const { return gain("gpu_bytes"); }
uint64_t Tally::cpu_bytes() const { return gain("cpu_bytes"); }
uint64_t Tally::cpu_bytes(const std::string& reason) const { return gain(reason); }
uint64_t Tally::gpu_operations() const { return gain("gpu_operations"); }
uint64_t Tally::cpu_operations() const { return gain("cpu_operations"); }
uint64_t Tally::launches() const { return gain("launches"); }
uint64_t Tally::faults() const { return gain("faults"); }

Random::Random(const std::string& seed) {
  std::seed_seq sequence(seed.begin(), seed.end());
  engine_.seed(sequence);
}

size_t Random::between(size_t least, size_t most) { return least + engine_() % (most - least + 1); }

Data Random::bytes(size_t size) {
  Data data(size + 8);
  uint8_t* const first = data.data();
  uint64_t state = engine_() | 1;
  for (size_t i = 0; i < size; i += 8) {
    state ^= state << 13;
    state ^= state >> 7;
    state ^= state << 17;
    __builtin_memcpy(first + i, &state, 8);
  }
  data.resize(size);
  return data;
}

std::vector<size_t> Random::pieces(size_t total) {
  std::vector<size_t> lengths;
  while (total != 0) {
    const size_t scale = chance(40) ? total : size_t{1} << between(0, 12);
    total -= lengths.emplace_back(between(0, std::min(total, scale)));
  }
  return lengths;
}

Placed::Placed(gpucrypt_place place, const Data& contents, size_t offset)
    : start_(guard_size + offset), size_(contents.size()) {
  Data all(start_ + size_ + guard_size, guard);
  std::copy(contents.begin(), contents.end(), all.data() + start_);
  void* memory = nullptr;
  if (gpucrypt_alloc(&memory, all.size(), place) != GPUCRYPT_OK) {
    throw std::runtime_error(gpucrypt_last_error());
  }
  base_ = static_cast<uint8_t*>(memory);
  EXPECT_OK(gpucrypt_copy(all.data(), base_, all.size(), nullptr));
}

Placed::~Placed() { gpucrypt_free(base_); }

Data Placed::read() const {
  Data all(start_ + size_ + guard_size);
  EXPECT_OK(gpucrypt_copy(base_, all.data(), all.size(), nullptr));
  const uint8_t* first = all.data() + start_;
  EXPECT_TRUE(same({first - start_, first}, Data(start_, guard))) << "written before the buffer";
  EXPECT_TRUE(same({first + size_, first + size_ + guard_size}, Data(guard_size, guard)))
      << "written past the buffer";
  return {first, first + size_};
}

size_t for_each_sm(size_t bytes) {
  return bytes * read_json(gpucrypt_describe).at("devices").at(0).at("sms").get<size_t>();
}

Data from_hex(const std::string& hex) {
  Data data(hex.size() / 2);
  if (!hex.empty()) {
    EXPECT_EQ(OPENSSL_hexstr2buf_ex(data.data(), data.size(), nullptr, hex.c_str(), '\0'), 1);
  }
  return data;
}

testing::AssertionResult same(const Data& actual, const Data& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  const auto differing =
      std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  return testing::AssertionFailure()
         << actual.size() << " bytes differ from the expected " << expected.size() << " at "
         << differing.first - actual.begin();
}

bool last_error_has(const std::string& words) {
  return std::string(gpucrypt_last_error()).find(words) != std::string::npos;
}

testing::AssertionResult passes_in_child(const std::function<void()>& body) {
  if (has_sanitizer) wait_for_other_threads_to_sleep();
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child == 0) {
    alarm(120);
    body();
    std::fflush(nullptr);
    _exit(testing::Test::HasFailure() ? 1 : 0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the child ended with wait status " << status;
}

std::string identifier(std::string name) {
  std::replace_if(
      name.begin(), name.end(), [](char c) { return std::isalnum(c) == 0; }, '_');
  return name;
}

std::vector<std::string> names_of_kind(gpucrypt_kind kind) {
  std::vector<std::string> names;
  for (size_t i = 0; const gpucrypt_algorithm* algorithm = gpucrypt_algorithm_at(i); ++i) {
    if (algorithm->kind == kind) names.emplace_back(algorithm->name);
  }
  return names;
}

std::vector<std::map<std::string, std::string>> vectors(const std::string& set) {
  const char* folder = std::getenv("GPUCRYPT_TEST_VECTORS");
  if (folder == nullptr) return {};
  std::ifstream file(std::string(folder) + "/" + set + ".tsv");
  std::string line;
  std::getline(file, line);
  const std::vector<std::string> names = columns_of(line);
  std::vector<std::map<std::string, std::string>> rows;
  while (std::getline(file, line)) {
    const std::vector<std::string> columns = columns_of(line);
    auto& row = rows.emplace_back();
    for (size_t i = 0; i < names.size(); ++i) row[names[i]] = columns.at(i);
  }
  return rows;
}

std::string no_vectors_reason() {
  return std::getenv("GPUCRYPT_TEST_VECTORS") == nullptr
             ? "GPUCRYPT_TEST_VECTORS names no folder of outside test sets"
             : "the outside test sets do not cover this algorithm";
}

}  // namespace gpucrypt::test

int main(int argc, char** argv) {
  using namespace gpucrypt::test;
  testing::InitGoogleTest(&argc, argv);
  set("DEVICE", test_device());
  set("ROUTE", "gpu");
  set("QUIET", "on");
  set("EMULATION", "reorder:1");
  return RUN_ALL_TESTS();
}
