// A configuration is an algorithm whose name holds KEY=VALUE words, such as "BLOCK=512 num_warps=4".
#pragma once

#include <sstream>
#include <string>
#include <vector>

namespace lockstep::benchmarks {

struct Parameter {
  std::string name;  ///< Empty for a word without a key.
  std::string value;
};

inline std::vector<Parameter> parameters_of(const std::string& configuration) {
  std::vector<Parameter> parameters;
  std::istringstream words(configuration);
  for (std::string word; words >> word;) {
    const std::size_t equals = word.find('=');
    parameters.push_back(equals == std::string::npos
                             ? Parameter{"", word}
                             : Parameter{word.substr(0, equals), word.substr(equals + 1)});
  }
  return parameters;
}

}  // namespace lockstep::benchmarks
