#include "metadata.hpp"

#include <nlohmann/json.hpp>

#include "graph/operations.hpp"
#include "ptxgen/ir/verifier.hpp"
#include "ptxgen/print/printer.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"
#include "templates/elementwise/spec.hpp"
#include "templates/source/printer.hpp"

namespace ocblas::dump {
namespace {

namespace elementwise = templates::elementwise;
namespace source = templates::source;
using Json = nlohmann::ordered_json;
using Kind = source::Parameter::Kind;
using Role = Argument::Role;
using graph::Port;

std::string text_of(const Json& json) { return json.dump(2) + "\n"; }

/// Returns the alignment in bytes. The shifted variant aligns its vectors to the first output, so
/// several outputs must be equally far from a vector boundary.
int alignment_of(const Subject& subject, Kind kind, graph::DType dtype) {
  const bool is_strict =
      subject.spec.as<elementwise::Spec>().variant == elementwise::Variant::aligned ||
      (kind == Kind::output && subject.graph.outputs().size() > 1);
  return subject.dialect == nullptr && is_strict ? templates::kVectorBytes : bytes_of(dtype);
}

Json parameter_json(const Subject& subject, const source::Parameter& parameter) {
  constexpr std::array kKinds{"count", "scalar", "input", "output"};
  Json json{{"name", parameter.name},
            {"type", parameter.type},
            {"kind", kKinds[static_cast<size_t>(parameter.kind)]}};
  if (parameter.is_array() || subject.dialect != nullptr) json["dtype"] = name_of(parameter.dtype);
  if (parameter.is_array()) {
    json["alignment"] = alignment_of(subject, parameter.kind, parameter.dtype);
  }
  if (parameter.binding) json["binding"] = *parameter.binding;
  if (parameter.offset) json["offset"] = *parameter.offset;
  if (subject.op.empty() && parameter.kind != Kind::count) {
    json["variable"] = subject.variables[parameter.variable];
  }
  return json;
}

Json ptx_parameters_json(const Subject& subject, const ptxgen::Kernel& kernel) {
  Json list = Json::array();
  const auto add = [&](Kind kind, graph::DType dtype, uint32_t variable) {
    const ptxgen::Parameter& own = kernel.parameters.at(list.size());
    list.push_back(
        parameter_json(subject, {kind, own.name, dtype, variable, std::string(name_of(own.type))}));
  };
  const graph::Graph& graph = subject.graph;
  add(Kind::count, graph::DType::i64, 0);
  for (const Port& port : graph.scalars()) add(Kind::scalar, graph.dtype_of(port), port.storage.id);
  for (const Port& port : graph.arrays()) add(Kind::input, graph.dtype_of(port), port.storage.id);
  for (const Port& port : graph.outputs()) add(Kind::output, graph.dtype_of(port), port.storage.id);
  return list;
}

Json contiguous_json(const Subject& subject, const ptxgen::Kernel& kernel) {
  return {{"params", ptx_parameters_json(subject, kernel)},
          {"block", {kernel.block_threads, 1, 1}},
          {"elements_per_block", subject.spec.as<elementwise::Spec>().elements_per_block()}};
}

/// Describes a tensor map in the terms of cuTensorMapEncodeTiled.
Json map_json(const Argument& argument) {
  const ptxgen::TensorMap& map = argument.map;
  constexpr int kBoxBytes = ptxgen::TensorMap::kBoxBytes;
  return {
      {"type", format_text("b8[{}]", 8 * ptxgen::kTensorMapWords)},
      {"address_param", argument.number},
      {"data_type", map.rounds_to_tf32 ? "TFLOAT32" : format_text("UINT{}", 8 * map.element_bytes)},
      {"sizes", map.sizes},
      {"stride_bytes", map.stride_bytes},
      {"box", {kBoxBytes / map.element_bytes, map.box_rows, 1}},
      {"swizzle_bytes", kBoxBytes}};
}

Json argument_json(const ptxgen::Parameter& parameter, const Argument& argument) {
  constexpr std::array kRoles{"fixed",   "scalar",  "input",      "output",
                              "scratch", "tickets", "tensor_map", "report"};
  Json json{{"name", parameter.name},
            {"type", name_of(parameter.type)},
            {"kind", kRoles[static_cast<size_t>(argument.role)]}};
  switch (argument.role) {
    case Role::fixed: json["value"] = argument.number; break;
    case Role::scratch: json["offset"] = argument.number; break;
    case Role::tickets: json["bytes"] = argument.number; break;
    case Role::tensor_map: json.update(map_json(argument)); break;
    case Role::report: break;
    case Role::input:
    case Role::output:
      json["dtype"] = name_of(argument.dtype);
      json["shape"] = argument.shape;
      json["strides"] = argument.strides;
      json["alignment"] = templates::kVectorBytes;
      json["offset"] = argument.number;
      [[fallthrough]];
    case Role::scalar: json["variable"] = argument.variable;
  }
  return json;
}

Json launch_json(const LaunchInfo& launch, const ptxgen::Kernel& kernel) {
  Json parameters = Json::array();
  for (const Argument& argument : launch.arguments)
    parameters.push_back(argument_json(kernel.parameters.at(parameters.size()), argument));
  return {{"launch", launch.number},
          {"launches", launch.total},
          {"params", parameters},
          {"grid", {launch.blocks, 1, 1}},
          {"block", {kernel.block_threads, 1, 1}},
          {"cluster", {kernel.cluster_blocks, 1, 1}},
          {"dynamic_shared_bytes", kernel.dynamic_shared_bytes()},
          {"scratch_bytes", launch.scratch_bytes}};
}

Json ptx_json(const Subject& subject) {
  const ptxgen::Kernel kernel = subject.kernel();
  const int version = ptx_version_of(kernel);
  Json json{{"variant", subject.family->describe(subject.spec).variant},
            {"sm", kernel.target.sm},
            {"ptx_version", format_text("{}.{}", version / 10, version % 10)}};
  json.update(subject.launch ? launch_json(*subject.launch, kernel)
                             : contiguous_json(subject, kernel));
  json["dependent_launch"] = may_launch_early(kernel);
  json["ptx"] = print_ptx(kernel);
  return json;
}

Json source_json(const Subject& subject) {
  const source::Kernel kernel = print_kernel(*subject.dialect, subject.entry, subject.graph);
  Json parameters = Json::array();
  for (const source::Parameter& parameter : kernel.parameters) {
    parameters.push_back(parameter_json(subject, parameter));
  }
  return {{"lang", subject.dialect->name},
          {"features", kernel.features},
          {"params", parameters},
          {"block", {source::kBlockThreads, 1, 1}},
          {"elements_per_block", source::kBlockThreads},
          {"source", kernel.text}};
}

Json kernel_json(const Subject& subject) {
  Json json{{"entry", subject.entry}};
  if (!subject.op.empty()) json["op"] = subject.op;
  json["dtype"] = name_of(subject.dtype);
  json.update(subject.dialect == nullptr ? ptx_json(subject) : source_json(subject));
  return json;
}

}  // namespace

std::string kernels_json(std::span<const Subject> subjects) {
  Json list = Json::array();
  for (const Subject& subject : subjects) list.push_back(kernel_json(subject));
  return text_of(list.size() == 1 ? list[0] : list);
}

std::string operations_json() {
  Json list = Json::array();
  for (const graph::Operation& operation : graph::all_operations()) {
    Json dtypes = Json::array();
    for (const graph::DTypeInfo& info : graph::kDTypes) {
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
