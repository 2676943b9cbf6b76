// What a cipher's or an AEAD's context reports along a message must be what OpenSSL's own does.
#include "test/openssl/parameters.h"

namespace gpucrypt::test {
namespace {

std::vector<std::string> ciphers_and_aeads() {
  std::vector<std::string> names = names_of_kind(GPUCRYPT_KIND_CIPHER);
  for (const std::string& name : names_of_kind(GPUCRYPT_KIND_AEAD)) names.push_back(name);
  return names;
}

// OpenSSL 3 asks an engine for no parameters, so these are all that one can report.
Report report_by_accessors(const EVP_CIPHER_CTX* context) {
  Report report = {{"key length", std::to_string(EVP_CIPHER_CTX_get_key_length(context))},
                   {"IV length", std::to_string(EVP_CIPHER_CTX_get_iv_length(context))},
                   {"block size", std::to_string(EVP_CIPHER_CTX_get_block_size(context))},
                   {"mode", std::to_string(EVP_CIPHER_CTX_get_mode(context))},
                   {"NID", std::to_string(EVP_CIPHER_CTX_get_nid(context))}};
  const int mode = EVP_CIPHER_CTX_get_mode(context);
  if (mode >= EVP_CIPH_CBC_MODE && mode <= EVP_CIPH_CTR_MODE) {
    const int size = EVP_CIPHER_CTX_get_iv_length(context);
    const uint8_t* iv = EVP_CIPHER_CTX_iv(context);
    const uint8_t* original = EVP_CIPHER_CTX_original_iv(context);
    report["running IV"] = testing::PrintToString(Data(iv, iv + size));
    report["num"] = std::to_string(EVP_CIPHER_CTX_get_num(context));
    // EVP keeps no original IV for an engine's CTR.
    if (mode != EVP_CIPH_CTR_MODE)
      report["original IV"] = testing::PrintToString(Data(original, original + size));
  }
  return report;
}

class CipherContext : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (cipher_of(FrontEnd::openssl, name) == nullptr) GTEST_SKIP() << "OpenSSL lacks the cipher";
  }

  // A report after each step of a message.
  std::vector<Report> reports(FrontEnd front_end, bool encrypt, bool with_parameters) const {
    Random random(name);
    const Keying keying = random_keying(random, name, encrypt);
    CipherHandle context = start_cipher(front_end, name, encrypt);
    std::vector<Report> all;
    const auto note = [&](int result, const Data& output = {}) {
      Report report = report_by_accessors(context.get());
      if (with_parameters) {
        report.merge(report_on(
            EVP_CIPHER_gettable_ctx_params(cipher_of(FrontEnd::openssl, name)),
            [&](OSSL_PARAM* params) { return EVP_CIPHER_CTX_get_params(context.get(), params); }));
      }
      // OpenSSL 4's GCM generates an IV if it is asked before it has one.
      if (all.empty() && has_mode(name, {"gcm"})) {
        for (const char* iv : {"iv", "updated-iv"})
          report[iv] = report[iv] == "refused" ? "refused" : "given";
      }
      report["result"] = testing::PrintToString(std::pair(result, output));
      all.push_back(report);
    };
    const auto init = [&](const Data& key, const Data& iv) {
      note(EVP_CipherInit_ex(context.get(), nullptr, nullptr, key.data(), iv.data(), -1));
    };
    note(1);
    init(keying.key, keying.iv);
    note(EVP_CIPHER_CTX_set_padding(context.get(), 0));
    for (const size_t size : {64, 37, 27}) {
      note(1, update(context, random.bytes(size)));
      context = copy_of(context);
    }
    Data last(EVP_MAX_BLOCK_LENGTH);
    int written = 0;
    note(EVP_CipherFinal_ex(context.get(), last.data(), &written));
    init({}, random.bytes(keying.iv.size()));
    note(1, update(context, random.bytes(32)));
    ERR_clear_error();
    return all;
  }

  const std::string& name = GetParam();
};

TEST_P(CipherContext, ReportsWhatOpenSslsDoes) {
  for (const FrontEnd front_end : our_front_ends()) {
    if (front_end == FrontEnd::engine && cipher_of(front_end, name) == nullptr) continue;
    for (const bool encrypt : {true, false}) {
      const bool with_parameters = front_end == FrontEnd::provider;
      const std::vector<Report> expected = reports(FrontEnd::openssl, encrypt, with_parameters);
      for (const std::string route : {"gpu", "cpu"}) {
        const With settings{{"ROUTE", route}};
        const Tally tally;
        const std::vector<Report> seen = reports(front_end, encrypt, with_parameters);
        for (size_t step = 0; step < expected.size(); ++step) {
          for (const auto& [what, value] : expected[step]) {
            // OpenSSL's SM4-XTS reports no NID, which an engine's cipher must have.
            if (front_end == FrontEnd::engine && what == "NID" && value == "0") continue;
            ASSERT_EQ(seen[step].at(what), value)
                << what << " at step " << step << ", " << name_of(front_end) << ", ROUTE=" << route
                << (encrypt ? ", encrypting" : ", decrypting");
          }
        }
        EXPECT_EQ(tally.gpu_bytes() != 0, route == "gpu" && has_kernel({name, encrypt, {}, {}}));
      }
    }
  }
}

TEST_P(CipherContext, TakesDataWithoutAnIvOnlyIfOpenSslsDoes) {
  Random random(name);
  const Data key = random_keying(random, name, false).key;
  const auto decrypted = [&](FrontEnd front_end) {
    const CipherHandle context = start_cipher(front_end, name, false);
    EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, key.data(), nullptr, -1), 1);
    EVP_CIPHER_CTX_set_padding(context.get(), 0);
    Data data(64 + EVP_MAX_BLOCK_LENGTH, 7);
    int written = 0;
    const int result = EVP_CipherUpdate(context.get(), data.data(), &written, data.data(), 64);
    ERR_clear_error();
    return result == 1 ? data : Data();
  };
  for (const FrontEnd front_end : our_front_ends()) {
    if (front_end == FrontEnd::engine && cipher_of(front_end, name) == nullptr) continue;
    for (const char* route : {"gpu", "cpu"}) {
      const With settings{{"ROUTE", route}};
      EXPECT_TRUE(same(decrypted(front_end), decrypted(FrontEnd::openssl))) << name_of(front_end);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Table, CipherContext, testing::ValuesIn(ciphers_and_aeads()),
                         [](const auto& test) { return identifier(test.param); });

}  // namespace
}  // namespace gpucrypt::test
