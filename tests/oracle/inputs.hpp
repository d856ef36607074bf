#pragma once

#include "oracle/judge.hpp"

/// These make seeded inputs for accuracy tests.
namespace ocblas::test {

/// Returns zeros, infinities, NaN, the ends of each range, and their neighbours.
Bits special_values(const Format& format);

/// Returns a mix of any bit patterns, and so of all exponents, with values near 1 and out to where
/// exp overflows.
Bits random_values(const Format& format, size_t count, uint64_t seed);

/// Returns `arrays` inputs of equal length, and at least one. They hold `count` random elements,
/// every combination of special values, and the values at which functions cross zero, overflow,
/// underflow or change method, with their neighbours.
std::vector<Bits> sample_inputs(const Problem& problem, size_t arrays, size_t count);

}  // namespace ocblas::test
