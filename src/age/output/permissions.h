#pragma once

namespace gpucrypt::age {

// Gives a new file the owner, mode, ACL and other extended attributes of an old one, as far as this
// process may. Where it may not, others get fewer rights and never more.
void copy_permissions(int from, int to);

}  // namespace gpucrypt::age
