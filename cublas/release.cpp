// This is the one file that differs between the .12 and the .13 libraries.

#include "cublas/core/release.hpp"

namespace ocblas::cublas {

const Release kRelease = OCBLAS_CUBLAS_MAJOR == 12 ? Release{12, 9, 12090} : Release{13, 1, 13000};

}  // namespace ocblas::cublas
