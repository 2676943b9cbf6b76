#include "src/runtime/settings/settings.h"

#include "src/runtime/settings/definitions.h"
#include "src/runtime/settings/sources.h"
#include "test/support/fixture.h"

namespace gpucrypt::test {
namespace {

Settings parsed(const std::string& name, const std::string& value) {
  Settings result;
  for (const SettingDefinition& definition : setting_definitions()) {
    if (name == definition.name) parse_setting(definition, value, result);
  }
  return result;
}

// As people type it: any letter case, stray blanks, a line ending.
std::string mangled(Random& random, std::string text) {
  for (char& c : text) c = random.chance(50) ? std::toupper(c) : std::tolower(c);
  const char* blanks[] = {"", " ", "\t", "\r\n", "  \r"};
  return blanks[random.between(0, 2)] + text + blanks[random.between(0, 4)];
}

TEST(Settings, ReadSizesHoweverTheyAreTyped) {
  Random random("sizes");
  for (int round = 0; round < 500; ++round) {
    const size_t count = random.between(1, 1000);
    const size_t power = random.between(1, 3);
    const char* endings[] = {"", "b", "ib"};
    const std::string value =
        mangled(random, text("{}{}{}{}", count, random.chance(30) ? " " : "",
                             std::string(1, " kmg"[power]), endings[random.between(0, 2)]));
    EXPECT_EQ(parsed("THRESHOLD", value).thresholds[0], count << (10 * power)) << value;
  }
  EXPECT_EQ(parsed("THRESHOLD", "4096").thresholds[0], 4096);
  EXPECT_EQ(parsed("BUFFER_SIZE", "2").buffer_size, 2048);
  EXPECT_EQ(parsed("BUFFER_SIZE", "8MiB").buffer_size, 8 * mib);
}

TEST(Settings, ReadWordsHoweverTheyAreTyped) {
  Random random("words");
  for (int round = 0; round < 20; ++round) {
    for (const char* word : {"zero-copy", "zerocopy", "zero_copy", "zero copy"}) {
      EXPECT_EQ(parsed("TRANSFER", mangled(random, word)).transfer, &transfer::zero_copy_method());
    }
    EXPECT_EQ(parsed("ROUTE", mangled(random, "gpu")).policy, Policy::gpu);
    EXPECT_TRUE(parsed("VERBOSE", mangled(random, "yes")).verbose);
    EXPECT_FALSE(parsed("VERBOSE", mangled(random, "off")).verbose);
    EXPECT_EQ(parsed("DEVICE", mangled(random, "emulated: 3")).emulation.devices, 3);
    EXPECT_EQ(parsed("DEVICE", mangled(random, "2, 0,2,")).devices, (std::vector{2, 0}));
    EXPECT_EQ(parsed("CIPHERS", mangled(random, "sm4-ctr, des3")).ciphers.listed.count(), 2);
    const auto thresholds = parsed("THRESHOLD", mangled(random, "sm4-ctr: 2k, 1m")).thresholds;
    EXPECT_EQ(thresholds[find_algorithm("sm4-ctr")->index], 2 * kib);
    EXPECT_EQ(thresholds[find_algorithm("sm4-ecb")->index], mib);
  }
}

TEST(Settings, RefuseAbsurdValuesAndSayWhatTheyAccept) {
  const std::pair<const char*, std::string> bad[] = {{"BUFFER_SIZE", "0"},
                                                     {"BUFFER_SIZE", "-1"},
                                                     {"BUFFER_SIZE", "2G"},
                                                     {"BUFFER_SIZE", "1.5M"},
                                                     {"BUFFER_SIZE", "8Q"},
                                                     {"MEMORY_LIMIT", "256"},
                                                     {"MEMORY_LIMIT", "99999999999999999999999G"},
                                                     {"MEMORY_LIMIT", "17179869185G"},
                                                     {"THREADS", "0"},
                                                     {"THREADS", "100000"},
                                                     {"DEVICE", "-1"},
                                                     {"DEVICE", "emulated:0"},
                                                     {"DEVICE", ""},
                                                     {"ROUTE", "fast"},
                                                     {"VERBOSE", "-1"},
                                                     {"THRESHOLD", "1,000"},
                                                     {"THRESHOLD", "nosuch:1"},
                                                     {"CIPHERS", "nosuch"},
                                                     {"DIGESTS", "sm4-ctr"},
                                                     {"FAULT", "launch"},
                                                     {"FAULT", "launch:0"},
                                                     {"EMULATION", "shared"},
                                                     {"STATS", "on"},
                                                     {"STATS", std::string(5000, 'x')}};
  const Settings* before = &settings();
  for (const auto& [name, value] : bad) {
    EXPECT_EQ(gpucrypt_set(name, value.c_str()), GPUCRYPT_ERROR_SETTING) << name << "=" << value;
    EXPECT_TRUE(last_error_has(name) && last_error_has("it accepts")) << gpucrypt_last_error();
  }
  EXPECT_EQ(gpucrypt_set("ROUTER", "gpu"), GPUCRYPT_ERROR_SETTING);
  EXPECT_TRUE(last_error_has("ROUTE, TRANSFER"));
  EXPECT_EQ(&settings(), before);
}

TEST(Settings, EitherParseOrRefuseAnyText) {
  Random random("noise");
  const char* bits[] = {"1", "0",    "99999999999", "k",      "M",       "ib",   ":",  ",",   " ",
                        "-", "auto", "emulated",    "aes128", "reorder", "\xff", "\n", "all", "."};
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string value;
    for (size_t i = random.between(0, 4); i > 0; --i)
      value += bits[random.between(0, std::size(bits) - 1)];
    const char* name =
        setting_definitions()[random.between(0, setting_definitions().size() - 1)].name;
    try {
      const Settings result = parsed(name, value);
      EXPECT_LE(result.threads, 256);
      EXPECT_LE(result.buffer_size, gib);
    } catch (const Error& error) {
      ++refused;
      EXPECT_EQ(error.status(), GPUCRYPT_ERROR_SETTING);
      EXPECT_EQ(std::string(error.what()).find('\n'), std::string::npos);
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Settings, RankTheProgramOverTheEnvironmentOverTheConfiguration) {
  set_setting(SettingSource::configuration, "threads", "2");
  EXPECT_EQ(settings().threads, 2);
  setenv("GPUCRYPT_THREADS", "3", 1);
  load_settings();
  set_setting(SettingSource::configuration, "THREADS", "4");
  EXPECT_EQ(settings().threads, 3);
  {
    const With program({{"THREADS", "5"}});
    EXPECT_EQ(settings().threads, 5);
  }
  unsetenv("GPUCRYPT_THREADS");
  EXPECT_EQ(load_settings().threads, 4);
  set_setting(SettingSource::configuration, "THREADS", std::nullopt);
}

TEST(Settings, KeepABadEnvironmentForTheFirstOperation) {
  setenv("GPUCRYPT_TRANSFER", "carrier pigeon", 1);
  load_settings();
  Data data(16);
  const auto encrypt = [&] {
    return gpucrypt_crypt("aes-128-ofb", GPUCRYPT_ENCRYPT, data.data(), 16, data.data(), 16,
                          data.data(), data.data(), 16, nullptr);
  };
  EXPECT_EQ(encrypt(), GPUCRYPT_ERROR_SETTING);
  EXPECT_TRUE(last_error_has("TRANSFER") && last_error_has("environment"));
  {
    const With overridden({{"TRANSFER", "auto"}});
    EXPECT_OK(encrypt());
  }
  unsetenv("GPUCRYPT_TRANSFER");
  load_settings();
}

TEST(Settings, CanBeReadBack) {
  const auto get = [](const char* name) {
    char* value = nullptr;
    std::string found = gpucrypt_get(name, &value) == GPUCRYPT_OK ? value : "refused";
    gpucrypt_free_text(value);
    return found;
  };
  EXPECT_EQ(get("MEMORY_LIMIT"), "256M");
  const With changed({{"MEMORY_LIMIT", " 8MiB "}});
  EXPECT_EQ(get("memory-limit"), "8MiB");
  EXPECT_EQ(get("MEMORY"), "refused");
  EXPECT_TRUE(last_error_has("there is no setting"));
}

TEST(Settings, RestartTheDevicesOnlyWhenTheirValueChanges) {
  const With first({{"BUFFER_SIZE", "64K"}});
  const unsigned epoch = device_settings_epoch();
  const With again({{"BUFFER_SIZE", "64K"}, {"THREADS", "3"}});
  EXPECT_EQ(device_settings_epoch(), epoch);
  const With changed({{"BUFFER_SIZE", "32K"}});
  EXPECT_NE(device_settings_epoch(), epoch);
}

}  // namespace
}  // namespace gpucrypt::test
