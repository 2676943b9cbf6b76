// All the JSON that the library writes, each text on one line.
#pragma once

#include <string>

namespace gpucrypt {

std::string statistics_json();

// Starts the devices.
std::string description_json();

// One span in the Trace Event Format. Times are in milliseconds.
std::string timeline_event(const char* name, int device, unsigned stream, double start,
                           double length);

}  // namespace gpucrypt
