#pragma once

// OCBLAS_FOR_EACH(f, (a, b)) gives f(a) f(b), for the lists of up to three names in operations.def.
#define OCBLAS_FOR_EACH(f, list) OCBLAS_FOR_EACH_OF(f, OCBLAS_UNWRAP list)
#define OCBLAS_UNWRAP(...) __VA_ARGS__
#define OCBLAS_FOR_EACH_OF(f, ...) __VA_OPT__(OCBLAS_EACH_1(f, __VA_ARGS__, ))
#define OCBLAS_EACH_1(f, a, ...) f(a) __VA_OPT__(OCBLAS_EACH_2(f, __VA_ARGS__))
#define OCBLAS_EACH_2(f, a, ...) f(a) __VA_OPT__(OCBLAS_EACH_3(f, __VA_ARGS__))
#define OCBLAS_EACH_3(f, a, end) f(a)
