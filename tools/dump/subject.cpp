#include "subject.hpp"

#include "templates/elementwise/emit.hpp"
#include "templates/gemm/emit.hpp"
#include "templates/reduce/emit.hpp"

namespace ocblas::dump {

ptxgen::Kernel Subject::kernel() const {
  return std::visit([&](const auto& own) { return emit(entry, graph, own); }, spec);
}

int Subject::sm() const {
  return std::visit([](const auto& own) { return own.sm; }, spec);
}

std::string_view Subject::variant() const {
  if (const auto* product = std::get_if<templates::gemm::Spec>(&spec))
    return name_of(product->core);
  if (const auto* reducing = std::get_if<templates::reduce::Spec>(&spec))
    return name_of(reducing->form);
  return name_of(std::get<templates::elementwise::Spec>(spec).variant);
}

}  // namespace ocblas::dump
