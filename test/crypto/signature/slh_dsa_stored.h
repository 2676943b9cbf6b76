// Results of OpenSSL 3.5, for the releases that have no SLH-DSA to compare with.
//
//   openssl genpkey -algorithm NAME -pkeyopt hexseed:000102... -out key.pem
//   printf 'a message' >message
//   openssl pkeyutl -sign -inkey key.pem -in message -pkeyopt deterministic:1
//     -pkeyopt context-string:context | sha256sum
#pragma once

namespace gpucrypt::test {

struct StoredSignature {
  const char* name;
  const char* root;
  const char* signature_digest;
};

inline constexpr StoredSignature stored_signatures[] = {
    {"slh-dsa-sha2-128s", "990ce6298792b128846a8e4a3a68954c",
     "d9cfabc1db0191983525df6f3063dd011cc57324319de623eec0838690ed1daf"},
    {"slh-dsa-sha2-128f", "3b56e816847f000386aeec2e2bb9e1b5",
     "f37e1b6b91cfefca2a1188d865ba61c5bceef6652353b288350f0aa280f5dee5"},
    {"slh-dsa-sha2-192s", "b6f282ce116ff59bce2d9fc4a67c6031dabdce326c34f541",
     "1bfb378379636cb98e25dccb2209a85b11d7399326e862d014e2084d09a3f6f2"},
    {"slh-dsa-sha2-192f", "9236ccebbb3a90ac2452dd89de49dab1340ec02419a2870e",
     "990775ffe03e6b463742939153cfa5549ac0d8ee6ad8d979d63c90dae46977ae"},
    {"slh-dsa-sha2-256s", "da7163e601352515bc0f06f9f4f44be71a5a65ee9dca5575cf4a7b6d4a87d6e2",
     "407fdb3f99f5b1a1ff0cfeb7ddf9b8bd69b127ea81e3fdb166831ab95760c2b6"},
    {"slh-dsa-sha2-256f", "42cffe64ddbd6731063752684df77c8b58c225dc6b491208916b654ea1393176",
     "a45238e84d055335b685f06168ec17e0d1b826126d3908bbb54a9d3a591f243f"},
    {"slh-dsa-shake-128s", "89fd81fdbb5b94129b14761bdc6bf682",
     "0a74c27f83ee68ba003f2a5dffa5a55f60b72eef15e5941f93e77e9f0efe1706"},
    {"slh-dsa-shake-128f", "a90e4715b9a925c332801767fd786371",
     "1d8cbbdceec69276f296e90346ad2ee528c05bd896627d3d3e87d0d1001186e0"},
    {"slh-dsa-shake-192s", "eb247f955d8eca24a5860536c56b2c4d1e8d8e835eb27d2d",
     "24ffa88812ed27e69d3098470053cefb4b45f1f04fbf585c052f0d2cf5deec50"},
    {"slh-dsa-shake-192f", "3f01b06bebed020a459696868d115fe8507ded8dc08e825d",
     "b21d08648ff7677ac1941635f19db31d4d380e3e225da5a806a3fbbff0b43b05"},
    {"slh-dsa-shake-256s", "27ea444dbc8ca9c169fd484b9e977eb77a4f233550757e025cf180ede7e8839f",
     "6f153efebc3fab97aef308a6c96861a50e9c17aae5f93a8cd7aeb17fbf3ea27a"},
    {"slh-dsa-shake-256f", "818d7e76beef979b5bbf9161fdefa21bd0fe0bfe19157a5711a8de8a8f6878e6",
     "4e31a2ffd3095848fd78d5216c8eb6ade73ef43ff7a638cbfd0aa49abaeb5a6a"},
};

}  // namespace gpucrypt::test
