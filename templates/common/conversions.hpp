#pragma once

#include <span>

#include "templates/common/indexing.hpp"
#include "templates/common/vocabulary.hpp"

/// These convert between the u32 words that memory holds and the registers that carry elements.
namespace ocblas::templates {

Values unpack(DType dtype, int count, std::span<const ptxgen::Value> words);

/// Rounds or wraps the values to `dtype`. Less than a word comes out in the low end of one.
Values pack(DType dtype, std::span<const ptxgen::Value> values);

/// These go between elements and their real parts, of which a complex one has two.
Values parts_of(std::span<const ptxgen::Value> elements);
Values from_parts(DType dtype, std::span<const ptxgen::Value> parts);

ptxgen::Value zero_of(ptxgen::Builder& builder, DType dtype);

/// Returns what storing the value as `from` and loading it as `to` would give. They have one size.
ptxgen::Value reinterpret(DType from, DType to, ptxgen::Value value);

}  // namespace ocblas::templates
