// This file has the C functions that list the types and the functions of the expression language.

#include <fmt/ranges.h>

#include <deque>

#include "blas/checks/error.hpp"
#include "compiler/inference/complex_values.hpp"
#include "compiler/inference/reductions.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

ocblas_function_kind_t kind_of(const compiler::Reduction& reduction) {
  if (!reduction.is_composite) return OCBLAS_FUNCTION_REDUCTION;
  return reduction.arity == 1 ? OCBLAS_FUNCTION_ALONG_AXIS : OCBLAS_FUNCTION_ALONG_ROWS;
}

struct FunctionTable {
  FunctionTable() {
    for (const graph::Operation& operation : graph::all_operations()) {
      if (!operation.is_cast) add(operation);
    }
    for (const compiler::Reduction& reduction : compiler::all_reductions())
      add(reduction.name, reduction.parameters, reduction.summary, kind_of(reduction));
    for (const graph::Operation& function : compiler::complex_functions()) add(function);
  }

  void add(const graph::Operation& operation) {
    std::vector<std::string_view> names(operation.arrays.begin(), operation.arrays.end());
    names.insert(names.end(), operation.scalars.begin(), operation.scalars.end());
    add(operation.name, format_text("{}", fmt::join(names, ", ")), operation.summary,
        OCBLAS_FUNCTION_ELEMENTWISE);
  }

  void add(std::string_view name, std::string_view parameters, std::string_view summary,
           ocblas_function_kind_t kind) {
    const auto kept = [&](std::string_view text) { return texts.emplace_back(text).c_str(); };
    rows.push_back({kept(name), kept(parameters), kept(summary), kind});
  }

  std::deque<std::string> texts;
  std::vector<ocblas_function_t> rows;
};

}  // namespace
}  // namespace ocblas::blas

const char* ocblas_dtype_name(ocblas_dtype_t dtype) {
  const auto& table = ocblas::graph::kDTypes;
  const auto row = static_cast<size_t>(dtype);
  // The name is a literal, and so ends in a zero byte.
  return row < table.size() ? table[row].name.data() : nullptr;
}

const ocblas_function_t* ocblas_function_at(int index) {
  const ocblas_function_t* found = nullptr;
  ocblas::blas::guarded(__func__, [&] {
    static const auto& table = *new ocblas::blas::FunctionTable;
    if (static_cast<size_t>(index) < table.rows.size())
      found = &table.rows[static_cast<size_t>(index)];
  });
  return found;
}
