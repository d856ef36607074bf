#include "templates/axes.hpp"

#include "ptxgen/text.hpp"

namespace ocblas::templates {

Axes::Arguments Axes::arguments_for(int64_t size, int bits) {
  __extension__ using Wide = unsigned __int128;
  const auto divisor = static_cast<uint64_t>(size);
  const auto shift = static_cast<unsigned>(std::bit_width(divisor - 1));
  // 2^(bits - 1 + shift) / size, rounded up.
  const uint64_t multiplier =
      bits == 32 ? ((uint64_t{1} << (31 + shift)) - 1) / divisor + 1
                 : static_cast<uint64_t>(((Wide{1} << (63 + shift)) - 1) / divisor + 1);
  return {divisor, multiplier, shift};
}

void Axes::append_arguments(std::vector<uint64_t>& all, int64_t size, int bits) {
  const Arguments axis = arguments_for(size, bits);
  all.insert(all.end(), {axis.size, axis.multiplier, axis.shift});
}

Axes::Axes(ptxgen::Builder& builder, size_t rank, int bits, std::string_view prefix) {
  for (size_t axis = 0; axis + 1 < rank; ++axis) {
    axes_.push_back(
        {builder.parameter(format_text("{}size{}", prefix, axis), index_type(bits)),
         builder.parameter(format_text("{}multiplier{}", prefix, axis), index_type(bits)),
         builder.parameter(format_text("{}shift{}", prefix, axis), ptxgen::Type::u32)});
  }
}

std::vector<ptxgen::Value> Axes::indices_of(ptxgen::Value count) const {
  std::vector<ptxgen::Value> indices;
  for (const Axis& axis : axes_) {
    const ptxgen::Value quotient = mul_high(count << 1, axis.multiplier) >> axis.shift;
    indices.push_back(count - quotient * axis.size);
    count = quotient;
  }
  indices.push_back(count);
  return indices;
}

}  // namespace ocblas::templates
