#include "templates/common/indexing.hpp"

namespace ocblas::templates {

DivisorConstants DivisorConstants::of(int64_t size, int bits) {
  __extension__ using Wide = unsigned __int128;
  const auto divisor = static_cast<uint64_t>(size);
  const auto shift = static_cast<unsigned>(std::bit_width(divisor - 1));
  // The multiplier is 2^(bits - 1 + shift) / size, rounded up. A size may be too large for its bits
  // in a launch that will be refused for its blocks.
  const unsigned power = static_cast<unsigned>(bits) - 1 + shift;
  return {power < 64 ? ((uint64_t{1} << power) - 1) / divisor + 1
                     : static_cast<uint64_t>(((Wide{1} << power) - 1) / divisor + 1),
          shift};
}

FastDivisor::Division FastDivisor::divide(ptxgen::Value n) const {
  const ptxgen::Value quotient = mul_high(n << 1, multiplier) >> shift;
  return {quotient, n - quotient * size};
}

ptxgen::Value small_quotient(ptxgen::Value n, int divisor) {
  if (std::has_single_bit(static_cast<unsigned>(divisor))) return n >> log2_of(divisor);
  return mul_high(n, divide_up(int64_t{1} << 32, divisor));
}

Values indices_of(ptxgen::Value count, std::span<const FastDivisor> sizes, size_t rank) {
  Values indices;
  for (const FastDivisor& size : sizes.first(rank - 1)) {
    const auto [quotient, remainder] = size.divide(count);
    indices.push_back(remainder);
    count = quotient;
  }
  indices.push_back(count);
  return indices;
}

}  // namespace ocblas::templates
