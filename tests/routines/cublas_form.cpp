#include "routines/cublas_form.hpp"

#include <dlfcn.h>

#include <cctype>
#include <utility>

namespace ocblas::test {

std::string name_in_cublas(void* library, const Routine& routine, Width width) {
  std::string name = "cublas";
  bool starts_word = true;
  for (const char letter : routine.name) {
    if (letter != '_') name += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '_';
  }
  if (dlsym(library, (name + "_v2").c_str()) != nullptr) name += "_v2";
  if (width == Width::wide && dlsym(library, (name + "_64").c_str()) != nullptr) name += "_64";
  return name;
}

Words words_for_cublas(const Routine& routine, Arguments arguments) {
  // These are the values of cudaDataType_t, cublasComputeType_t and cublasGemmAlgo_t.
  static const std::map<int64_t, int64_t> data_types{{OCBLAS_F32, 0},  {OCBLAS_F64, 1},
                                                     {OCBLAS_F16, 2},  {OCBLAS_BF16, 14},
                                                     {OCBLAS_CF32, 4}, {OCBLAS_CF64, 5}};
  const int64_t atype = std::as_const(arguments)["atype"];
  const int64_t compute_type = atype == OCBLAS_F64 || atype == OCBLAS_CF64 ? 70 : 68;
  constexpr int64_t kDefaultAlgorithm = -1;

  for (const Parameter& parameter : routine.parameters) {
    if (parameter.kind == Parameter::Kind::dtype)
      arguments[parameter.name] = data_types.at(arguments[parameter.name]);
  }
  Words words = routine.words(arguments);
  // Only the Ex forms read these.
  words.at(routine.parameters.size()) = compute_type;
  words.at(routine.parameters.size() + 1) = kDefaultAlgorithm;
  return words;
}

}  // namespace ocblas::test
