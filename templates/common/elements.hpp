#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ptxgen/ir/builder.hpp"
#include "templates/common/conversions.hpp"

/// Moves runs of elements between memory and the values that a kernel carries them in.
/// A run is one access of at most 16 bytes.
namespace ocblas::templates {

inline constexpr int kVectorBytes = 16;

/// A predicate, or nothing for one that always holds. Where it fails, a load reads no memory and
/// gives zeros.
using Predicate = std::optional<ptxgen::Value>;

/// Lets the kernel be launched early where the target can. It comes before any access.
void wait_for_inputs(ptxgen::Builder& builder);

/// A run's bits as u32 words. One of less than a word is in the low end of one.
std::vector<ptxgen::Value> load_words(int bytes, ptxgen::Value address, Predicate predicate = {});
void store_words(int bytes, std::vector<ptxgen::Value> words, ptxgen::Value address);

/// `address` must be aligned to the whole run.
std::vector<ptxgen::Value> load_elements(DType dtype, int count, ptxgen::Value address,
                                         Predicate predicate = {});

/// `address` need only be aligned to an element. This reads the two aligned runs that the wanted
/// one lies across, so there must be `count` readable elements on either side of it. The second
/// access finds its line in L1, where the next thread's first has put it.
std::vector<ptxgen::Value> load_shifted_elements(DType dtype, int count, ptxgen::Value address,
                                                 Predicate predicate);

/// Rounds to `dtype`. `address` must be aligned to the whole run.
void store_elements(DType dtype, std::span<const ptxgen::Value> values, ptxgen::Value address);

}  // namespace ocblas::templates
