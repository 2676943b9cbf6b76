// Bench's two forms of output. Each is made a row at a time, so a run cut short loses no row.
#pragma once

#include <string>

#include "src/cli/bench/files.h"
#include "src/cli/bench/measure.h"
#include "src/cli/bench/signatures.h"

namespace gpucrypt::cli {

struct CaseResult {
  Case item;
  Measurement result;
  std::string error;  // if this is not empty, there is no result
};

class Report {
 public:
  virtual ~Report() = default;
  virtual std::string opening() = 0;
  virtual std::string row(const CaseResult& row) = 0;
  virtual std::string file_row(const FileResult& row) = 0;
  virtual std::string signature_row(const SignatureResult& row) = 0;
  virtual std::string closing() = 0;
};

struct Machine {
  std::string device;  // empty if there is none
  bool emulated;
  unsigned cores;
  std::string openssl;
};

std::unique_ptr<Report> make_table_report(const Machine& machine);
std::unique_ptr<Report> make_json_report(const Machine& machine);

}  // namespace gpucrypt::cli
