// This file says how cuBLAS, and so the drop-in, spells a routine of ocblas.
#pragma once

#include "routines/routine.hpp"

namespace ocblas::test {

enum class Width { narrow, wide };

/// A routine that has no _64 form in `library` gets its other name.
std::string name_in_cublas(void* library, const Routine& routine, Width width);

/// An Ex form gets cuBLAS's numbers for its types, a compute type and an algorithm.
Words words_for_cublas(const Routine& routine, Arguments arguments);

}  // namespace ocblas::test
