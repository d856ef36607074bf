// This is ocblas for C++17, as header-only objects over the C API. Failures throw ocblas::Error.
#pragma once

#include "ocblas/buffer.hpp"
#include "ocblas/error.hpp"
#include "ocblas/expr.hpp"
#include "ocblas/handle.hpp"
#include "ocblas/layout.hpp"
#include "ocblas/ocblas.h"
#include "ocblas/pointer_list.hpp"
#include "ocblas/span.hpp"
#include "ocblas/tensor.hpp"
