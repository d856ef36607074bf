#pragma once

#include <initializer_list>

#include "blas/routines/operands.hpp"
#include "templates/sequence/emit.hpp"

/// This file runs the level 1 routines when an output's increment is 0. A failed check throws
/// Refusal.
namespace ocblas::blas {

using templates::sequence::Routine;

struct NamedScalar {
  const char* name;
  graph::DType dtype;
  /// This is on the host or the device, as the pointer mode says.
  const void* data;
};

/// This checks and holds the two vectors of such a call.
class Sequence {
 public:
  /// Returns true if the routine writes some element more than once.
  static bool is_needed(const Pair& pair, bool writes_x) {
    return pair.n > 1 && (pair.incy == 0 || (writes_x && pair.incx == 0));
  }

  Sequence(const Call& call, const Pair& pair, bool writes_x)
      : call_(call),
        n_(static_cast<uint64_t>(pair.n)),
        x_(vector("x", pair.dtype, pair.x_data, pair.incx, writes_x)),
        y_(vector("y", pair.dtype, pair.y_data, pair.incy, true)) {
    check();
  }

  /// Makes one launch.
  void run(Routine routine, std::initializer_list<NamedScalar> scalars) const;

 private:
  struct Vector {
    uint64_t first() const;
    bool has_element_at(const void* data) const;

    /// This spans from the lowest element to the highest.
    Array array;
    int64_t increment;
  };

  Vector vector(const char* name, graph::DType dtype, const void* data, int64_t increment,
                bool is_written) const;
  void check() const;
  void check(const Array& scalar) const;
  uint64_t argument_for(const Array& scalar, uint64_t part) const;

  const Call& call_;
  uint64_t n_;
  Vector x_;
  Vector y_;
};

}  // namespace ocblas::blas
