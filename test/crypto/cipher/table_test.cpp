// One suite over every cipher in the table.
#include <openssl/core_names.h>

#include <set>

#include "test/support/ciphers.h"

namespace gpucrypt::test {
namespace {

class EveryCipher : public testing::TestWithParam<std::string> {
 protected:
  const std::string& name() const { return GetParam(); }
  bool is_xts() const { return has_mode(name(), {"xts"}); }

  // A length that the cipher takes without padding.
  size_t length(size_t least, size_t most) {
    const size_t block = algorithm(name()).block_size;
    return (random.between(std::max<size_t>(least, 16), most) + block - 1) / block * block;
  }

  // Feeds a message in pieces of any alignment, at times in place, at times through a copy.
  Data in_pieces(FrontEnd front_end, const Keying& keying, const Data& in,
                 bool change_routes = false) {
    CipherHandle context = keyed(front_end, keying);
    Data out;
    size_t done = 0;
    for (const size_t size : is_xts() ? std::vector{in.size()} : random.pieces(in.size())) {
      const With route({{"ROUTE", change_routes && random.chance(50) ? "cpu" : "gpu"}});
      if (random.chance(20)) context = copy_of(context);
      // EVP's engine path refuses work in place while it holds part of a block.
      const bool in_place =
          random.chance(50) && (front_end == FrontEnd::provider || out.size() == done);
      Data first(size + 64);
      Data second(size + 64);
      uint8_t* from = first.data() + random.between(0, 16);
      uint8_t* to = in_place ? from : second.data() + random.between(0, 16);
      std::copy_n(in.data() + done, size, from);
      int written = 0;
      EXPECT_EQ(EVP_CipherUpdate(context.get(), to, &written, from, static_cast<int>(size)), 1)
          << openssl_errors();
      out += Data(to, to + written);
      done += size;
    }
    return out += finish(context);
  }

  Random random{name() + testing::UnitTest::GetInstance()->current_test_info()->name()};
};

TEST_P(EveryCipher, EqualsOpenSslForAnySplitUnderEachTransferMethod) {
  for (const char* method : transfer_methods) {
    const With settings({{"TRANSFER", method}, {"BUFFER_SIZE", "4K"}});
    for (const FrontEnd front_end : our_front_ends()) {
      for (const bool encrypt : {true, false}) {
        SCOPED_TRACE(testing::Message()
                     << method << ", " << name_of(front_end) << ", encrypt " << encrypt);
        Keying keying = random_keying(random, name(), true);
        keying.padding = random.chance(50);
        Data in = random.bytes(keying.padding ? random.between(5000, 12000) : length(5000, 12000));
        if (!encrypt) in = expected(keying, in);
        keying.encrypt = encrypt;
        const Data wanted = expected(keying, in);
        const Tally tally;
        ASSERT_TRUE(same(in_pieces(front_end, keying, in), wanted));
        EXPECT_GE(
            tally.gpu_bytes() + tally.cpu_bytes(has_kernel(keying) ? "partial_block" : "serial"),
            in.size());
        EXPECT_EQ(tally.gpu_bytes() > in.size() / 2, has_kernel(keying));
        EXPECT_EQ(tally.launches() > 0, has_kernel(keying));
      }
    }
  }
}

TEST_P(EveryCipher, ChangesRouteInMidStream) {
  for (const FrontEnd front_end : our_front_ends()) {
    for (const bool encrypt : {true, false}) {
      const Keying keying = random_keying(random, name(), encrypt);
      const Data in = random.bytes(length(3000, 6000));
      const Data wanted = expected(keying, in);
      ASSERT_TRUE(same(in_pieces(front_end, keying, in, true), wanted)) << name_of(front_end);
    }
  }
}

TEST_P(EveryCipher, WorksBetweenAllPlacesAtAnyAlignment) {
  const With settings(
      {{"TRANSFER", transfer_methods[random.between(0, 2)]}, {"BUFFER_SIZE", "8K"}});
  for (const gpucrypt_place from : places) {
    for (const gpucrypt_place to : places) {
      const Keying keying = random_keying(random, name(), random.chance(30));
      const Data in = random.bytes(length(16, 20000));
      const Data wanted = expected(keying, in);
      const Placed source(from, in, random.chance(50) ? 0 : random.between(1, 15));
      const Placed target(to, Data(in.size()), random.chance(50) ? 0 : random.between(1, 15));
      const Tally tally;
      ASSERT_OK(one_shot(keying, source.data(), target.data(), in.size()));
      ASSERT_TRUE(same(target.read(), wanted)) << "from " << from << " to " << to;
      EXPECT_EQ(tally.gpu_bytes() + 15 >= in.size(), has_kernel(keying));
    }
  }
}

// On a real GPU this takes several rounds of a full grid.
TEST_P(EveryCipher, WorksInPlaceOnManyBlocksOfThreads) {
  for (const char* emulation : {"reorder:2", "shared:64K"}) {
    const With settings({{"EMULATION", emulation}});
    for (const bool encrypt : {true, false}) {
      const Keying keying = random_keying(random, name(), encrypt);
      if (!has_kernel(keying)) continue;
      const Data in =
          random.bytes(on_real_gpu() ? length(5'000'000, 6'000'000) : length(100'000, 120'000));
      const Data wanted = expected(keying, in);
      const Placed data(random.chance(50) ? GPUCRYPT_GPU : GPUCRYPT_PINNED, in);
      const Tally tally;
      ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size()));
      ASSERT_TRUE(same(data.read(), wanted)) << emulation << ", encrypt " << encrypt;
      EXPECT_GE(tally.gpu_bytes() + 15, in.size());
    }
  }
  const Keying keying = random_keying(random, name(), true);
  const Data in = random.bytes(length(16, 64));
  const Placed data(GPUCRYPT_GPU, in);
  ASSERT_OK(one_shot(keying, data.data(), data.data(), in.size()));
  EXPECT_TRUE(same(data.read(), expected(keying, in)));
}

TEST_P(EveryCipher, TakesGpuPointersThroughTheProvider) {
  const With settings({{"ROUTE", "auto"}, {"GPU_POINTERS", "on"}});
  Keying keying = random_keying(random, name(), true);
  keying.padding = true;
  Data in = random.bytes(random.between(100, 3000));
  for (const bool encrypt : {true, false}) {
    keying.encrypt = encrypt;
    const Data wanted = expected(keying, in);
    const Placed source(GPUCRYPT_GPU, in);
    const Placed target(GPUCRYPT_GPU, Data(wanted.size()));
    const CipherHandle context = keyed(FrontEnd::provider, keying);
    size_t read = 0;
    size_t done = 0;
    int written = 0;
    for (const size_t size : is_xts() ? std::vector{in.size()} : random.pieces(in.size())) {
      ASSERT_EQ(EVP_CipherUpdate(context.get(), target.data() + done, &written,
                                 source.data() + read, static_cast<int>(size)),
                1)
          << openssl_errors();
      read += size;
      done += written;
    }
    ASSERT_EQ(EVP_CipherFinal_ex(context.get(), target.data() + done, &written), 1)
        << openssl_errors();
    ASSERT_EQ(done + written, wanted.size());
    ASSERT_TRUE(same(target.read(), wanted));
    in = wanted;
  }
}

// Key and IV apart and in either order, a new IV alone, and nothing at all.
TEST_P(EveryCipher, TakesItsKeyAndIvInStagesAndAgain) {
  const Keying keying = random_keying(random, name(), random.chance(50));
  const Data other_iv = random.bytes(16);
  const Data in = random.bytes(length(40, 90));
  const auto script = [&](FrontEnd front_end, bool key_first) {
    const CipherHandle context = start_cipher(front_end, name(), keying.encrypt);
    const auto init = [&](const uint8_t* key, const uint8_t* iv) {
      EXPECT_EQ(EVP_CipherInit_ex(context.get(), nullptr, nullptr, key, iv, -1), 1)
          << openssl_errors();
      EVP_CIPHER_CTX_set_padding(context.get(), 0);
    };
    if (key_first) init(keying.key.data(), nullptr);
    init(nullptr, keying.iv.data());
    if (!key_first) init(keying.key.data(), nullptr);
    Data out = update(context, in);
    init(nullptr, other_iv.data());
    out += update(context, in);
    init(nullptr, nullptr);
    return out += update(context, in);
  };
  for (const bool key_first : {true, false}) {
    const Data wanted = script(Reference(name()).front_end(), key_first);
    for (const FrontEnd front_end : our_front_ends()) {
      EXPECT_TRUE(same(script(front_end, key_first), wanted))
          << name_of(front_end) << ", key first " << key_first;
    }
  }
}

TEST_P(EveryCipher, ReportsTheIvThatOpenSslDoes) {
  const size_t iv_size = algorithm(name()).iv_size;
  const auto state_of = [&](const CipherHandle& context, FrontEnd front_end) {
    Data iv(iv_size);
    if (front_end != FrontEnd::engine) {
      EVP_CIPHER_CTX_get_updated_iv(context.get(), iv.data(), iv_size);
    } else {
      std::copy_n(EVP_CIPHER_CTX_iv(context.get()), iv_size, iv.data());
    }
    iv.push_back(EVP_CIPHER_CTX_get_num(context.get()));
    return iv;
  };
  const Keying keying = random_keying(random, name(), false);
  for (const FrontEnd front_end : our_front_ends()) {
    if (front_end == FrontEnd::engine && has_mode(name(), {"xts", "stream"})) continue;
    const CipherHandle ours = keyed(front_end, keying);
    const FrontEnd reference = Reference(name()).front_end();
    const CipherHandle theirs = keyed(reference, keying);
    for (int round = 0; round < 4; ++round) {
      const Data in = random.bytes(length(16, 200));
      update(ours, in);
      const Reference on_cpu(name());
      update(theirs, in);
      ASSERT_TRUE(same(state_of(ours, front_end), state_of(theirs, reference)))
          << name_of(front_end);
    }
  }
}

TEST_P(EveryCipher, LooksLikeOpenSslsOwn) {
  const EVP_CIPHER* theirs = cipher_of(FrontEnd::openssl, name());
  if (theirs == nullptr) GTEST_SKIP() << "this OpenSSL lacks the cipher";
  const auto looks = [](const EVP_CIPHER* cipher) {
    std::set<std::string> facts;
    EVP_CIPHER_names_do_all(
        cipher,
        [](const char* alias, void* into) {
          static_cast<std::set<std::string>*>(into)->insert(identifier(alias));
        },
        &facts);
    const OSSL_PARAM* lists[] = {EVP_CIPHER_gettable_params(cipher),
                                 EVP_CIPHER_gettable_ctx_params(cipher),
                                 EVP_CIPHER_settable_ctx_params(cipher)};
    for (const OSSL_PARAM*& param : lists) {
      for (; param != nullptr && param->key != nullptr; ++param) {
        facts.insert(std::to_string(&param - lists) + param->key);
      }
    }
    return std::tuple(facts, EVP_CIPHER_get_nid(cipher), EVP_CIPHER_get_flags(cipher),
                      EVP_CIPHER_get_block_size(cipher), EVP_CIPHER_get_key_length(cipher),
                      EVP_CIPHER_get_iv_length(cipher));
  };
  EXPECT_EQ(looks(cipher_of(FrontEnd::provider, name())), looks(theirs));
}

TEST_P(EveryCipher, MatchesTheOutsideVectors) {
  const auto rows = vectors("ciphers/" + name());
  if (rows.empty()) GTEST_SKIP() << no_vectors_reason();
  for (const char* route : {"gpu", "cpu"}) {
    const With settings({{"ROUTE", route}});
    const Tally tally;
    for (const auto& row : rows) {
      const Data plain = from_hex(row.at("plaintext"));
      const Data secret = from_hex(row.at("ciphertext"));
      for (const bool encrypt : {true, false}) {
        const Keying keying{name(), encrypt, from_hex(row.at("key")), from_hex(row.at("iv"))};
        const FrontEnd front_end = encrypt ? our_front_ends().front() : our_front_ends().back();
        ASSERT_TRUE(
            same(crypt(front_end, keying, encrypt ? plain : secret), encrypt ? secret : plain))
            << route << ", key " << row.at("key");
      }
    }
    EXPECT_EQ(tally.gpu_bytes() > 0, route[0] == 'g' && !has_mode(name(), {"ofb"}));
  }
}

INSTANTIATE_TEST_SUITE_P(Table, EveryCipher, testing::ValuesIn(names_of_kind(GPUCRYPT_KIND_CIPHER)),
                         [](const auto& test) { return identifier(test.param); });

}  // namespace
}  // namespace gpucrypt::test
