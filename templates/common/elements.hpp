#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"
#include "templates/common/conversions.hpp"

/// These move vectors of elements between memory and the registers that carry them. A vector is one
/// access of at most 16 bytes.
namespace ocblas::templates {

inline constexpr int kVectorBytes = 16;

/// An empty predicate always holds. Where a predicate fails, a load reads no memory and gives
/// zeros.
using Predicate = std::optional<ptxgen::Value>;

/// Lets the kernel be launched early, if the target allows that. It must come before any access.
void wait_for_inputs(ptxgen::Builder& builder);

/// Loads one of a list of addresses. `index` is a u32.
ptxgen::Value load_list_entry(ptxgen::Value list, ptxgen::Value index);

/// Returns the u64 address of the element that is an s64 offset of elements past `address`.
ptxgen::Value address_past(ptxgen::Value address, ptxgen::Value offset, DType dtype);

/// These move a vector's bits as u32 words. Less than a word lies in the low end of one.
std::vector<ptxgen::Value> load_words(int bytes, ptxgen::Value address, Predicate predicate = {});
void store_words(int bytes, std::vector<ptxgen::Value> words, ptxgen::Value address);

/// This is `load_words` for global memory that is read once, from one end to the other.
std::vector<ptxgen::Value> stream_words(int bytes, ptxgen::Value address);

/// This is `load_words`, but gives each 4-bit element of global memory the low half of its own
/// byte.
std::vector<ptxgen::Value> load_words(DType dtype, int bytes, ptxgen::Value address,
                                      Predicate predicate = {});

/// `address` must be aligned to the whole vector.
std::vector<ptxgen::Value> load_elements(DType dtype, int count, ptxgen::Value address,
                                         Predicate predicate = {});

/// `address` need only be aligned to an element. This reads the two aligned vectors that the wanted
/// one straddles, so there must be `count` readable elements on either side of it. The second
/// access finds its line in L1, where the next thread's first access has put it.
std::vector<ptxgen::Value> load_shifted_elements(DType dtype, int count, ptxgen::Value address,
                                                 Predicate predicate);

/// Rounds the values to `dtype` and stores them. `address` must be aligned to the whole vector.
void store_elements(DType dtype, std::span<const ptxgen::Value> values, ptxgen::Value address);

}  // namespace ocblas::templates
