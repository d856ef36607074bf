// This declares what the manual's C++ examples take as given.
#pragma once

#include <ocblas/ocblas.hpp>

extern ocblas::Handle h;
extern ocblas::Buffer<float> a, b, c, w, x, y, bias, norm, buffer;
extern ocblas::Tensor matrix;
extern int64_t m, n, k, rows, cols;
