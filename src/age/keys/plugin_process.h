// A running age-plugin-* program, and the stanzas that pass to and from it.
#pragma once

#include <sys/types.h>

#include "src/age/keys/key.h"
#include "src/base/descriptor.h"

namespace gpucrypt::age {

// The program is ended with this object.
class PluginProcess {
 public:
  // Starts `program` from PATH. Each wait for it lasts at most `timeout` seconds, if that is not 0.
  PluginProcess(std::string program, const char* state_machine, unsigned timeout);
  PluginProcess(const PluginProcess&) = delete;
  PluginProcess& operator=(const PluginProcess&) = delete;
  ~PluginProcess();

  void send(const std::vector<std::string_view>& words, ConstBytes body = {});
  Stanza receive();

 private:
  void send_text(std::string_view bytes);
  void wait_until_ready(short event) const;

  std::string program_;
  unsigned timeout_;
  Descriptor socket_;
  pid_t process_ = 0;
  SecretBytes received_;
  size_t parsed_ = 0;  // of received_
};

}  // namespace gpucrypt::age
