#include "metadata.hpp"

#include <nlohmann/json.hpp>

#include "ptxgen/printer.hpp"
#include "ptxgen/text.hpp"
#include "ptxgen/verifier.hpp"
#include "templates/elements.hpp"
#include "templates/elementwise/named.hpp"

namespace ocblas::dump {
namespace {

namespace elementwise = templates::elementwise;
using Json = nlohmann::ordered_json;

std::string text_of(const Json& json) { return json.dump(2) + "\n"; }

Json parameters_json(const elementwise::NamedSpec& spec, const ptxgen::Kernel& kernel) {
  const size_t scalars = templates::all_operations()[spec.operation].scalars.size();
  Json list = Json::array();
  for (const ptxgen::Parameter& parameter : kernel.parameters) {
    const size_t position = list.size();
    Json entry{{"name", parameter.name}, {"type", name_of(parameter.type)}};
    if (position <= scalars) {
      entry["kind"] = position == 0 ? "count" : "scalar";
    } else {
      const bool is_output = position + 1 == kernel.parameters.size();
      const templates::DType dtype = is_output ? spec.result : spec.dtype;
      entry["kind"] = is_output ? "output" : "input";
      entry["dtype"] = name_of(dtype);
      entry["alignment"] =
          spec.variant == elementwise::Variant::aligned ? templates::kVectorBytes : bytes_of(dtype);
    }
    list.push_back(entry);
  }
  return list;
}

}  // namespace

std::string kernel_json(const elementwise::NamedSpec& spec) {
  const ptxgen::Kernel kernel = emit(spec);
  const int version = kernel.target.ptx_version;
  return text_of({{"entry", kernel.name},
                  {"op", templates::all_operations()[spec.operation].name},
                  {"dtype", name_of(spec.dtype)},
                  {"variant", name_of(spec.variant)},
                  {"sm", kernel.target.sm},
                  {"ptx_version", format_text("{}.{}", version / 10, version % 10)},
                  {"params", parameters_json(spec, kernel)},
                  {"block", {kernel.block_threads, 1, 1}},
                  {"elements_per_block", spec_of(spec).elements_per_block()},
                  {"dependent_launch", may_launch_early(kernel)},
                  {"ptx", print_ptx(kernel)}});
}

std::string operations_json() {
  Json list = Json::array();
  for (const templates::Operation& operation : templates::all_operations()) {
    Json dtypes = Json::array();
    for (const templates::DTypeInfo& info : templates::kDTypes) {
      if (operation.dtypes.has(info.dtype)) dtypes.push_back(info.name);
    }
    list.push_back({{"op", operation.name},
                    {"scalars", std::vector(operation.scalars.begin(), operation.scalars.end())},
                    {"inputs", std::vector(operation.arrays.begin(), operation.arrays.end())},
                    {"dtypes", dtypes},
                    {"summary", operation.summary}});
  }
  return text_of(list);
}

}  // namespace ocblas::dump
