// A digest's context must report and do what OpenSSL's own does.
#include <openssl/core_names.h>

#include "test/openssl/parameters.h"

namespace gpucrypt::test {
namespace {

using DigestHandle = std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)>;

DigestHandle start(FrontEnd front_end, const std::string& name, const Data& message = {}) {
  DigestHandle context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EXPECT_EQ(EVP_DigestInit_ex(context.get(), digest_of(front_end, name), engine_of(front_end)), 1);
  EXPECT_EQ(EVP_DigestUpdate(context.get(), message.data(), message.size()), 1) << openssl_errors();
  return context;
}

// An extendable output is read up to `size`.
Data digest(const DigestHandle& context, unsigned size = 32) {
  Data out(std::max<size_t>(size, EVP_MAX_MD_SIZE));
  EXPECT_EQ((EVP_MD_get_flags(EVP_MD_CTX_get0_md(context.get())) & EVP_MD_FLAG_XOF) != 0
                ? EVP_DigestFinalXOF(context.get(), out.data(), size)
                : EVP_DigestFinal_ex(context.get(), out.data(), &size),
            1)
      << openssl_errors();
  out.resize(size);
  return out;
}

class DigestContext : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (theirs == nullptr) GTEST_SKIP() << "OpenSSL lacks the hash";
  }

  std::vector<Report> reports(FrontEnd front_end, bool with_parameters) const {
    const DigestHandle context = start(front_end, name, message);
    std::vector<Report> all;
    const auto note = [&](const Data& output) {
      Report report = report_on(
          with_parameters ? EVP_MD_gettable_ctx_params(theirs) : nullptr,
          [&](OSSL_PARAM* params) { return EVP_MD_CTX_get_params(context.get(), params); });
      report["block size"] = std::to_string(EVP_MD_CTX_get_block_size(context.get()));
      report["NID"] = std::to_string(EVP_MD_CTX_get_type(context.get()));
      report["output"] = testing::PrintToString(output);
      all.push_back(report);
    };
    note({});
    const DigestHandle copy = start(front_end, name, {1, 2, 3});
    EXPECT_EQ(EVP_MD_CTX_copy_ex(copy.get(), context.get()), 1);
    note(digest(copy, 500));
    note(digest(context, 7));
    EXPECT_EQ(EVP_DigestInit_ex(context.get(), nullptr, engine_of(front_end)), 1);
    note(digest(context));
    return all;
  }

  const std::string& name = GetParam();
  const EVP_MD* theirs = digest_of(FrontEnd::openssl, name);
  const Data message = Random(name).bytes(3001);
};

TEST_P(DigestContext, HasOpenSslsParameters) {
  const auto facts = [](const EVP_MD* method) {
    return std::tuple(
        report_on(EVP_MD_gettable_params(method),
                  [&](OSSL_PARAM* params) { return EVP_MD_get_params(method, params); }),
        names_in(EVP_MD_gettable_ctx_params(method)), names_in(EVP_MD_settable_ctx_params(method)));
  };
  EXPECT_EQ(facts(digest_of(FrontEnd::provider, name)), facts(theirs));
}

TEST_P(DigestContext, ReportsWhatOpenSslsDoes) {
  for (const FrontEnd front_end : our_front_ends()) {
    for (const std::string route : {"gpu", "cpu"}) {
      const With settings{{"ROUTE", route}};
      const Tally tally;
      const bool with_parameters = front_end == FrontEnd::provider;
      EXPECT_EQ(reports(front_end, with_parameters), reports(FrontEnd::openssl, with_parameters))
          << name_of(front_end) << ", ROUTE=" << route;
      EXPECT_EQ(tally.gpu_bytes() != 0, route == "gpu");
    }
  }
}

TEST_P(DigestContext, SerializedStatePassesToAndFromOpenSsl) {
#if OPENSSL_VERSION_MAJOR >= 4
  const auto state_of = [](const DigestHandle& context) {
    size_t size = 0;
    Data state(EVP_MD_CTX_serialize(context.get(), nullptr, &size) == 1 ? size : 0);
    if (!state.empty()) {
      EXPECT_EQ(EVP_MD_CTX_serialize(context.get(), state.data(), &size), 1);
    }
    ERR_clear_error();
    return state;
  };
  for (const std::string route : {"gpu", "cpu"}) {
    const With settings{{"ROUTE", route}};
    const Tally tally;
    for (const size_t size : {0, 3, 2048, 3001}) {
      const DigestHandle ours = start(FrontEnd::provider, name, part(message, 0, size));
      const Data their_state = state_of(start(FrontEnd::openssl, name, part(message, 0, size)));
      const Data our_state = state_of(ours);
      ASSERT_EQ(our_state.size(), their_state.size());
      const auto rest = [&](const DigestHandle& context) {
        EXPECT_EQ(EVP_DigestUpdate(context.get(), message.data() + size, message.size() - size), 1);
        return digest(context);
      };
      const Data expected = digest(start(FrontEnd::openssl, name, message));
      EXPECT_TRUE(same(rest(ours), expected));
      if (our_state.empty()) continue;
      for (const auto& [front_end, state] :
           {std::pair{FrontEnd::openssl, our_state}, {FrontEnd::provider, their_state}}) {
        const DigestHandle resumed = start(front_end, name, {9});
        EXPECT_EQ(EVP_MD_CTX_deserialize(resumed.get(), state.data(), state.size() - 1), 0);
        ERR_clear_error();
        ASSERT_EQ(EVP_MD_CTX_deserialize(resumed.get(), state.data(), state.size()), 1);
        EXPECT_TRUE(same(rest(resumed), expected)) << name_of(front_end) << ", " << size;
      }
    }
    EXPECT_EQ(tally.gpu_bytes() != 0, route == "gpu");
  }
#else
  GTEST_SKIP() << "serializing a digest needs OpenSSL 4";
#endif
}

INSTANTIATE_TEST_SUITE_P(Table, DigestContext, testing::ValuesIn(names_of_kind(GPUCRYPT_KIND_HASH)),
                         [](const auto& test) { return identifier(test.param); });

TEST(ExtendableOutput, IsSqueezedInAnyPieces) {
#if OPENSSL_VERSION_PREREQ(3, 3)
  std::vector<std::string> names = {"blake3-xof"};
  for (const std::string& name : names_of_kind(GPUCRYPT_KIND_HASH)) {
    if (EVP_MD_get_flags(digest_of(FrontEnd::provider, name)) & EVP_MD_FLAG_XOF)
      names.push_back(name);
  }
  Random random("squeeze");
  for (const std::string& name : names) {
    const FrontEnd reference =
        digest_of(FrontEnd::openssl, name) != nullptr ? FrontEnd::openssl : FrontEnd::provider;
    for (const std::string route : {"gpu", "cpu"}) {
      const With settings{{"ROUTE", route}};
      for (const size_t size : {0, 100, 270000}) {
        const Data message = random.bytes(size);
        const Data expected = digest(start(reference, name, message), 1000);
        const Tally tally;
        DigestHandle context = start(FrontEnd::provider, name, message);
        Data out(expected.size());
        uint8_t* next = out.data();
        for (const size_t piece : random.pieces(out.size())) {
          ASSERT_EQ(EVP_DigestSqueeze(context.get(), next, piece), 1) << openssl_errors();
          next += piece;
          context.reset(EVP_MD_CTX_dup(context.get()));
        }
        EXPECT_TRUE(same(out, expected)) << name << ", ROUTE=" << route << ", " << size;
        EXPECT_EQ(tally.gpu_bytes() != 0, route == "gpu" && size > 100);
        EXPECT_EQ(EVP_DigestUpdate(context.get(), out.data(), 1), 0);
        EXPECT_EQ(EVP_DigestFinalXOF(context.get(), out.data(), 1), 0);
        ERR_clear_error();
      }
    }
  }
#else
  GTEST_SKIP() << "squeezing needs OpenSSL 3.3";
#endif
}

}  // namespace
}  // namespace gpucrypt::test
