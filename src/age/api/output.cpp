// The C API's output files.
#include "src/age/api/boundary.h"
#include "src/age/output/output_file.h"

using namespace gpucrypt::age;

struct gpucrypt_output : OutputFile {
  using OutputFile::OutputFile;
};

gpucrypt_status gpucrypt_output_new(gpucrypt_output** output, int folder, const char* path,
                                    unsigned flags) {
  return guarded([&] {
    gpucrypt_output*& result = required(output, "the result") = nullptr;
    check_flags(flags, GPUCRYPT_OUTPUT_NO_SYNC | GPUCRYPT_OUTPUT_NO_FOLDER_SYNC |
                           GPUCRYPT_OUTPUT_KEY | GPUCRYPT_OUTPUT_NO_FOLLOW |
                           GPUCRYPT_OUTPUT_ATOMIC | GPUCRYPT_OUTPUT_EXCLUSIVE);
    result = new gpucrypt_output(folder, &required(path, "the path"), flags);
  });
}

int gpucrypt_output_descriptor(const gpucrypt_output* output) {
  return output != nullptr ? output->descriptor() : -1;
}

gpucrypt_status gpucrypt_output_commit(gpucrypt_output* output) {
  return guarded([&] { required(output, "the output").commit(); });
}

void gpucrypt_output_free(gpucrypt_output* output) {
  const gpucrypt::NoCancellation uncancelled;
  delete output;
}

void gpucrypt_output_abandon_all() { abandon_temporary_names(); }
