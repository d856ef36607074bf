// This file says how cuBLAS, and so the drop-in, spells a routine of ocblas.
#pragma once

#include "routines/routine.hpp"

namespace ocblas::test {

enum class Width { narrow, wide };

/// cuBLAS has no Ex forms of gemv, so for those this returns the routine of that type.
const Routine& routine_in_cublas(const Routine& routine, char type);

/// A routine that has no _64 form in `library` gets its other name.
std::string name_in_cublas(void* library, const Routine& routine, Width width);

/// An Ex form gets cuBLAS's numbers for its types, a compute type and an algorithm.
Words words_for_cublas(const Routine& routine, Arguments arguments);

}  // namespace ocblas::test
