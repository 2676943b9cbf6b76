#pragma once

namespace gpucrypt {

// EVP's buffers come from evp_buffer(), and are located only if a call may go to a device.
enum class Caller { evp, api };

}  // namespace gpucrypt
