#include "src/age/output/permissions.h"

#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "src/base/text.h"

namespace gpucrypt::age {
namespace {

constexpr const char* acl_name = "system.posix_acl_access";

// `get` is called as getxattr() is: first for the size.
template <class Get>
bool fetch(std::string& value, Get get) {
  ssize_t size = get(nullptr, 0);
  value.resize(std::max<ssize_t>(size, 0));
  if (size > 0) size = get(value.data(), value.size());
  value.resize(std::max<ssize_t>(size, 0));
  return size >= 0;
}

bool copy_attribute(int from, int to, const char* name) {
  std::string value;
  return fetch(value, [&](char* room, size_t size) { return fgetxattr(from, name, room, size); }) &&
         fsetxattr(to, name, value.data(), value.size(), 0) == 0;
}

// The others vouch for the old contents, as capabilities and signatures do.
bool outlasts_contents(std::string_view name) {
  return name.starts_with("user.") || name == "security.selinux" || name == "system.nfs4_acl";
}

}  // namespace

void copy_permissions(int from, int to) {
  struct stat old {};
  if (fstat(from, &old) != 0) return;
  std::string names;
  fetch(names, [&](char* room, size_t size) { return flistxattr(from, room, size); });
  // The old group's rights are not for another group.
  bool same_group = fchown(to, old.st_uid, old.st_gid) == 0 || fchown(to, -1, old.st_gid) == 0;
  // One that came from the folder's default ACL.
  fremovexattr(to, acl_name);
  bool others_may = true;
  for (const char* name = names.c_str(); *name != '\0'; name += std::string_view(name).size() + 1) {
    if (std::string_view(name) == acl_name) {
      // With an ACL the mode's group bits are its mask, and it may also deny somebody.
      others_may = same_group = same_group && copy_attribute(from, to, name);
    } else if (outlasts_contents(name)) {
      copy_attribute(from, to, name);
    }
  }
  const mode_t mode = old.st_mode & (0700 | (same_group ? 0070 : 0) | (others_may ? 0007 : 0));
  // On NFS, setting the mode rewrites the ACL.
  if (struct stat now{}; fstat(to, &now) != 0 || (now.st_mode & 07777) != mode) fchmod(to, mode);
}

}  // namespace gpucrypt::age
