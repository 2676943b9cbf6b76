// Sequences of EVP calls, legal or not, must go as they do with OpenSSL alone.
#include <openssl/core_names.h>
#include <openssl/err.h>

#include <functional>

#include "test/crypto/aead/sample.h"

namespace gpucrypt::test {
namespace {

// A context that writes down all that a caller could see.
class Recorder {
 public:
  Recorder(FrontEnd front_end, const std::string& name, bool sealing)
      : context_(start_cipher(front_end, name, sealing)) {}

  const std::vector<Data>& seen() const { return seen_; }
  const CipherHandle& context() const { return context_; }

  void init(const Data& key, const Data& iv, int sealing = -1) {
    note(EVP_CipherInit_ex(context_.get(), nullptr, nullptr, key.data(), iv.data(), sealing));
  }

  Data ask(int command, int number, Data bytes) {
    const int result = control(context_, command, number, bytes.data());
    return note(std::max(result, 0), bytes);
  }

  Data tag(int size = 16) { return ask(EVP_CTRL_AEAD_GET_TAG, size, Data(size)); }
  void set_tag(const Data& tag) { ask(EVP_CTRL_AEAD_SET_TAG, tag.size(), tag); }

  void aad(const Data& aad) {
    int written = 0;
    note(EVP_CipherUpdate(context_.get(), nullptr, &written, aad.data(), aad.size()));
  }

  Data update(Data data) {
    int written = 0;
    const int result =
        EVP_CipherUpdate(context_.get(), data.data(), &written, data.data(), data.size());
    return note(result, data);
  }

  // EVP_Cipher(), whose count differs between OpenSSL's engines and providers.
  Data cipher(Data data, bool is_aad = false) {
    const int result =
        EVP_Cipher(context_.get(), is_aad ? nullptr : data.data(), data.data(), data.size());
    return note(result >= 0 ? 1 : 0, data);
  }

  bool end() { return !note(try_finish(context_) ? 1 : 0, {1}).empty(); }

 private:
  Data note(int result, Data bytes = {}) {
    if (result == 0) bytes.clear();
    seen_.push_back({static_cast<uint8_t>(result)});
    seen_.push_back(bytes);
    ERR_clear_error();
    return bytes;
  }

  CipherHandle context_;
  std::vector<Data> seen_;
};

class CallOrder : public AeadTest {
 protected:
  enum class Where { gpu, cpu };

  void compare(bool sealing, const std::function<void(Recorder&)>& calls,
               Where where = Where::gpu) {
    Recorder reference(FrontEnd::openssl, name, sealing);
    calls(reference);
    for (const char* route : {"gpu", "auto"}) {
      const With settings{{"ROUTE", route}};
      for (const FrontEnd front_end : our_front_ends()) {
        const Tally tally;
        Recorder ours(front_end, name, sealing);
        calls(ours);
        EXPECT_EQ(ours.seen(), reference.seen()) << name_of(front_end) << ", ROUTE=" << route;
        EXPECT_EQ(tally.gpu_bytes() != 0, where == Where::gpu && route[0] == 'g')
            << name_of(front_end);
      }
    }
  }

  void seal(Recorder& recorder) const {
    recorder.aad(sample.aad);
    recorder.update(sample.plaintext);
    recorder.end();
    recorder.tag();
  }

  const Sample sample = plain_sample(name, random, 37, 5);
  const Data other_key = random.bytes(32);
  const Data other_iv = random.bytes(12);
};

TEST_P(CallOrder, KeyAndIvComeInAnyOrder) {
  compare(true, [&](Recorder& r) {
    r.init({}, sample.nonce);
    r.init(sample.key, {});
    seal(r);
    r.init({}, other_iv);
    r.init({}, {});
    seal(r);
    r.init(other_key, {});
    r.init({}, sample.nonce);
    seal(r);
  });
}

TEST_P(CallOrder, ANewIvDropsTheMessageInHand) {
  compare(true, [&](Recorder& r) {
    r.init(sample.key, other_iv);
    r.aad(other_key);
    r.update(other_key);
    r.init({}, sample.nonce);
    seal(r);
    r.init({}, other_iv);
    r.update(other_key);
    if (!is_gcm(name)) r.init(other_key, {});
    r.update(other_key);
  });
}

TEST_P(CallOrder, TheTagComesBeforeOrAfterTheData) {
  compare(false, [&](Recorder& r) {
    for (const int size : {16, 12}) {
      for (const bool before : {true, false}) {
        const Data tag(sample.tag.begin(), sample.tag.begin() + size);
        r.init(sample.key, sample.nonce);
        r.set_tag(before ? tag : Data(16));
        r.aad(sample.aad);
        r.update(sample.ciphertext);
        if (!before) r.set_tag(tag);
        EXPECT_TRUE(r.end());
      }
    }
  });
}

TEST_P(CallOrder, OneContextSealsAndOpens) {
  compare(true, [&](Recorder& r) {
    r.init(sample.key, sample.nonce);
    seal(r);
    r.init({}, sample.nonce, 0);
    r.tag();
    r.aad(sample.aad);
    r.update(sample.ciphertext);
    r.set_tag(sample.tag);
    EXPECT_TRUE(r.end());
  });
}

// A tag of the AAD alone, beside the true one, would give the authentication key away.
TEST_P(CallOrder, NoOtherTagEverShows) {
  compare(true, [&](Recorder& r) {
    r.init(sample.key, sample.nonce);
    r.aad(sample.aad);
    r.update(sample.plaintext);
    r.tag();
    r.end();
    r.tag(5);
    r.init({}, other_iv);
    r.tag();
  });
}

TEST_P(CallOrder, TheTagOfTheAadAloneDoesNotOpenData) {
  Sample empty = sample;
  empty.plaintext.clear();
  empty.seal_with_openssl();
  compare(false, [&](Recorder& r) {
    r.init(sample.key, sample.nonce);
    r.set_tag(empty.tag);
    r.aad(sample.aad);
    r.update(sample.ciphertext);
    EXPECT_FALSE(r.end());
    EXPECT_FALSE(r.end());
  });
}

TEST_P(CallOrder, CallsAfterTheEnd) {
  compare(true, [&](Recorder& r) {
    r.init(sample.key, sample.nonce);
    seal(r);
    seal(r);
    r.init(other_key, {});
    seal(r);
  });
}

TEST_P(CallOrder, EmptyMessages) {
  const auto calls = [&](Recorder& r) {
    r.init(sample.key, sample.nonce);
    r.end();
    r.tag();
    r.init({}, other_iv);
    r.aad(sample.aad);
    r.end();
    r.tag();
  };
  compare(true, calls, Where::cpu);
}

TEST_P(CallOrder, BadSizesAreRefused) {
  compare(true, [&](Recorder& r) {
    r.ask(EVP_CTRL_AEAD_SET_IVLEN, 0, {});
    r.ask(EVP_CTRL_AEAD_SET_IVLEN, 129, {});
    r.init(sample.key, sample.nonce);
    r.update(sample.plaintext);
    r.set_tag(sample.tag);
    r.end();
    r.tag(17);
    r.tag();
  });
}

TEST_P(CallOrder, TlsRecordsStayWithOpenSsl) {
  const bool gcm = is_gcm(name);
  const size_t explicit_size = gcm ? 8 : 0;
  const auto send = [&](Recorder& r, Data record, size_t stated_size) {
    r.init(sample.key, gcm ? Data() : sample.nonce);
    if (gcm) r.ask(EVP_CTRL_GCM_SET_IV_FIXED, -1, sample.nonce);
    r.ask(EVP_CTRL_AEAD_TLS1_AAD, 13,
          {0, 0, 0, 0, 0, 0, 0, 1, 23, 3, 3, 0, static_cast<uint8_t>(stated_size)});
    return r.update(std::move(record));
  };
  Data record;
  compare(
      true,
      [&](Recorder& r) { record = send(r, Data(explicit_size + 50 + 16, 7), explicit_size + 50); },
      Where::cpu);
  ASSERT_FALSE(record.empty());
  compare(
      false, [&](Recorder& r) { EXPECT_FALSE(send(r, record, record.size()).empty()); },
      Where::cpu);
  record[20] ^= 1;
  compare(
      false, [&](Recorder& r) { EXPECT_TRUE(send(r, record, record.size()).empty()); }, Where::cpu);
}

FOR_BOTH_MODES(CallOrder);

using GcmOrder = CallOrder;

// As OpenSSH does it.
TEST_P(GcmOrder, EvpCipherWithCountedIvs) {
  std::vector<std::pair<Data, Data>> packets(3);
  const auto exchange = [&](Recorder& r, bool sealing) {
    r.ask(EVP_CTRL_GCM_SET_IV_FIXED, -1, sample.nonce);
    r.init(sample.key, {});
    for (auto& [text, tag] : packets) {
      r.ask(EVP_CTRL_GCM_IV_GEN, 1, Data(1));
      if (!sealing) r.set_tag(tag);
      r.cipher(sample.aad, true);
      const Data out = r.cipher(sealing ? sample.plaintext : text);
      EXPECT_EQ(EVP_Cipher(r.context().get(), nullptr, nullptr, 0), 0);
      if (sealing) std::tie(text, tag) = std::pair(out, r.tag());
    }
  };
  compare(true, [&](Recorder& r) { exchange(r, true); });
  compare(false, [&](Recorder& r) { exchange(r, false); });
}

TEST_P(GcmOrder, TheOpenerIsToldTheEndOfTheIv) {
  compare(false, [&](Recorder& r) {
    r.init(sample.key, {});
    r.ask(EVP_CTRL_GCM_SET_IV_FIXED, 4, sample.nonce);
    r.ask(EVP_CTRL_GCM_SET_IV_INV, 8, {sample.nonce.begin() + 4, sample.nonce.end()});
    r.aad(sample.aad);
    r.update(sample.ciphertext);
    r.set_tag(sample.tag);
    EXPECT_TRUE(r.end());
  });
}

TEST_P(GcmOrder, MissingPartsAreRefused) {
  compare(false, [&](Recorder& r) {
    r.update(sample.ciphertext);
    r.init(sample.key, {});
    r.update(sample.ciphertext);
    r.init({}, sample.nonce);
    r.aad(sample.aad);
    r.update(sample.ciphertext);
    EXPECT_FALSE(r.end());
    r.set_tag(sample.tag);
    EXPECT_TRUE(r.end());
    r.init({}, sample.nonce);
    r.update(sample.ciphertext);
    r.aad(sample.aad);
  });
}

TEST_P(GcmOrder, AnIvIsMadeUpIfNoneIsGiven) {
  const Tally tally;
  Recorder r(FrontEnd::provider, name, true);
  r.init(sample.key, {});
  Sample made = sample;
  r.aad(sample.aad);
  const Data ciphertext = r.update(sample.plaintext);
  r.end();
  ASSERT_EQ(EVP_CIPHER_CTX_get_original_iv(r.context().get(), made.nonce.data(), 12), 1);
  made.seal_with_openssl();
  EXPECT_EQ(ciphertext, made.ciphertext);
  EXPECT_EQ(r.tag(), made.tag);
  EXPECT_EQ(tally.gpu_bytes(), ciphertext.size());
}

INSTANTIATE_TEST_SUITE_P(Aes, GcmOrder, testing::Values("aes-256-gcm"));

}  // namespace
}  // namespace gpucrypt::test
