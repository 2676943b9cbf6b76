// A file that appears whole or not at all. gpucrypt_age.h has the contract, as gpucrypt_output.
#pragma once

#include <optional>
#include <string>

#include "src/age/output/temporary_name.h"
#include "src/base/descriptor.h"

namespace gpucrypt::age {

class OutputFile {
 public:
  OutputFile(int folder, const std::string& path, unsigned flags);

  int descriptor() const { return file_.get(); }
  void commit();

 private:
  enum class Way {
    through,  // straight to a device, a pipe or an open file
    rename,   // a file in the target's folder takes its place
    copy,     // a file elsewhere is copied into the target
  };

  bool has(unsigned flag) const { return (flags_ & flag) != 0; }
  bool find_target(int folder, std::string path);
  void open_through(int flags);
  void prepare_replacement();
  bool create_in_folder(mode_t mode);
  void create_elsewhere();
  bool link_as(const char* name) const;
  bool put_in_place();
  void copy_into_target() const;
  void sync(int descriptor) const;
  void sync_folder() const;
  [[noreturn]] void fail_to_replace() const;

  std::string path_;  // for messages
  unsigned flags_;
  Descriptor folder_;
  std::string name_;  // in the folder
  Way way_ = Way::rename;
  Descriptor file_;
  std::optional<TemporaryName> temporary_;  // where the file cannot be without a name
  bool committed_ = false;
};

}  // namespace gpucrypt::age
