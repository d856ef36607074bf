#include "templates/common/parameters.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::templates {

using ptxgen::Type;

void ParameterDeclarer::add_array(std::string name, DType dtype, VectorLayout layout) {
  array_names_.push_back(std::move(name));
  declared_arrays.push_back({dtype, layout, {}, {}});
}

void ParameterDeclarer::add_graph_arrays(const VectorLayouts& layouts, size_t first_input) {
  size_t array = 0;
  for (const std::span<const Port> ports :
       {std::span(graph_->arrays()).subspan(first_input), std::span(graph_->outputs())}) {
    for (const Port& port : ports) {
      const std::optional<DType> addressed = port.storage.addressed;
      add_array(port.name, addressed.value_or(graph_->dtype_of(port)), layouts[array++]);
      declared_arrays.back().gives_addresses = addressed.has_value();
    }
  }
}

void ParameterDeclarer::word(ParameterName name, Type type, Word& value) {
  value = builder_.parameter(
      format_erased(name.pattern, fmt::make_format_args(name.first, name.second)), type);
}

void ParameterDeclarer::tensor_map(size_t number, Word& map) {
  map = builder_.tensor_map(format_text("map{}", number));
}

void ParameterDeclarer::split_scratch(Word& tickets, Word& partials) {
  word("tickets", Type::u64, tickets);
  word("partials", Type::u64, partials);
}

void ParameterDeclarer::divisors(const char* prefix, int bits, std::span<Divisor> sizes) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto declare = [&](const char* stem, Type type) {
      return builder_.parameter(format_text("{}{}{}", prefix, stem, axis), type);
    };
    sizes[axis] = {declare("size", index_type(bits)), declare("multiplier", index_type(bits)),
                   declare("shift", Type::u32)};
  }
}

void ParameterDeclarer::scalars() {
  for (const Port& port : graph_->scalars())
    declared_scalars.push_back(builder_.parameter(port.name, carried_type(graph_->dtype_of(port))));
}

void ParameterDeclarer::arrays(size_t rank, int bits) {
  for (size_t i = 0; i < declared_arrays.size(); ++i) {
    const std::string& name = array_names_[i];
    const ptxgen::Value start = builder_.parameter(name, Type::u64);
    declared_arrays[i].start =
        is_nibble(declared_arrays[i].dtype) ? start << 1 | start >> 63 : start;
    for (size_t axis = 0; axis < rank; ++axis) {
      declared_arrays[i].strides.push_back(
          builder_.parameter(format_text("{}_stride{}", name, axis), index_type(bits)));
    }
  }
}

}  // namespace ocblas::templates
