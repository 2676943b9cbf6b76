// Asking a context for all that it can report.
#pragma once

#include <openssl/err.h>
#include <openssl/params.h>

#include <map>
#include <string>

#include "test/support/ciphers.h"

namespace gpucrypt::test {

using Report = std::map<std::string, std::string>;

// Calls `get` for each parameter of a list in turn. What is random or an address is only noted as
// given or not.
template <class Get>
Report report_on(const OSSL_PARAM* list, const Get& get) {
  Report report;
  for (; list != nullptr && list->key != nullptr; ++list) {
    const std::string name = list->key;
    const bool is_string = list->data_type == OSSL_PARAM_OCTET_STRING;
    Data value(!is_string ? sizeof(size_t) : name == "randkey" ? 24 : 16);
    OSSL_PARAM params[] = {*list, OSSL_PARAM_END};
    params[0].data = value.data();
    if (is_string || list->data_size == 0) params[0].data_size = value.size();
    const bool given = get(params) == 1;
    ERR_clear_error();
    report[name] = !given ? "refused"
                   : name == "randkey" || name == "tls-mac"
                       ? "given"
                       : testing::PrintToString(std::pair(params[0].return_size, value));
  }
  return report;
}

inline std::vector<std::string> names_in(const OSSL_PARAM* list) {
  std::vector<std::string> names;
  for (; list != nullptr && list->key != nullptr; ++list) names.emplace_back(list->key);
  return names;
}

}  // namespace gpucrypt::test
