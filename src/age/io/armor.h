// age's ASCII armor: strict PEM (RFC 7468) around the binary file. Reading takes LF or CRLF, a
// UTF-8 byte order mark, and white space around the whole. More would make files malleable.
#pragma once

#include <string>

#include "src/age/io/sink.h"
#include "src/age/io/source.h"

namespace gpucrypt::age {

// Whether a stream begins as armor does. Skips nothing.
bool begins_as_armor(Lookahead& stream);

// The binary file. A seekable source is first read through, to find where its lines are.
ReadSome without_armor(Lookahead text);
SeekableSource without_armor(const SeekableSource& text);

// Passes a file on to a sink, as it is or armored.
class FileEncoder {
 public:
  FileEncoder(Sink sink, bool armored);

  void write(ConstBytes bytes);
  void finish();

 private:
  void encode(size_t size);

  Sink sink_;
  bool armored_;
  std::string pending_;  // less than a line
  std::string lines_;
};

}  // namespace gpucrypt::age
