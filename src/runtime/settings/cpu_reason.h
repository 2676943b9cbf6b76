#pragma once

#include <array>

namespace gpucrypt {

// Why the CPU did some work. The statistics show the names.
enum class Reason {
  small,
  serial,
  slower,
  threads,
  starting,
  disabled,
  no_device,
  fault,
  forked,
  exiting,
  partial_block,
  overlap,
  tls,
  begun_on_cpu,
  light_load,
  queue_full,
  unsuited_key,
};

inline constexpr std::array reason_names = {
    "small",     "serial",       "slower",     "threads",    "starting",      "disabled",
    "no_device", "fault",        "forked",     "exiting",    "partial_block", "overlap",
    "tls",       "begun_on_cpu", "light_load", "queue_full", "unsuited_key"};

}  // namespace gpucrypt
