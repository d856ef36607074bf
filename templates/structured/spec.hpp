#pragma once

#include "templates/common/blas_parameters.hpp"

/// These kernels go once over a band's stored elements, to multiply it by a vector or to update it.
namespace ocblas::templates::structured {

/// This says what matrix the stored elements stand for.
enum class Reading : uint8_t { plain, transposed, conjugate_transposed, symmetric, hermitian };

constexpr bool is_mirrored(Reading reading) { return reading >= Reading::symmetric; }
/// A product adds up along the stored rows, down the stored columns, or both.
constexpr bool has_row_sums(Reading reading) {
  return reading == Reading::plain || is_mirrored(reading);
}
constexpr bool has_column_sums(Reading reading) { return reading != Reading::plain; }
constexpr bool has_conjugates(Reading reading) {
  return reading == Reading::conjugate_transposed || reading == Reading::hermitian;
}

enum class Task : uint8_t {
  /// A block stores the partial sums of one chunk of a strip.
  partial_sums,
  /// A thread adds up the partial sums of one element of y.
  merge,
  /// A block copies all that some elements of y need to shared memory, and finishes them.
  narrow_product,
  /// The same, but it stores its sums in scratch, since y is x.
  narrow_sums,
  /// A thread finishes one element of y from such a sum.
  finish,
  scale,
  /// The band's address is that of a list, each of whose matrices is scaled.
  scale_list,
  rank_1,
  rank_2,
};

/// A block has a thread for each row of a strip. A chunk is some of a strip's columns.
inline constexpr int kMostChunkColumns = 256;
inline constexpr int kMergeThreads = 256;

struct Spec {
  static constexpr int kLineBytes = 128;

  /// An update's strip may start so many rows early.
  int margin() const { return task < Task::scale ? 0 : kLineBytes / bytes_of(dtype); }
  /// Returns how many elements of y a block of a narrow band takes, or 0 if the band is too wide.
  int narrow_outputs() const;

  uint16_t sm;
  /// A narrow band has so many diagonals.
  uint16_t diagonals = 0;
  uint16_t strip_rows = kMostChunkColumns;
  Task task;
  DType dtype;
  Reading reading;
  /// A narrow band's first diagonal is the main one. Otherwise, in a mirrored band, its last is.
  bool starts_at_diagonal = false;
};

/// A product is y = alpha (A x + is_unit x) + beta y. An update adds alpha x y and its mirror
/// image.
template <class Side>
struct Parameters {
  void walk(Side& side, const Spec& spec) {
    using ptxgen::Type;
    if (spec.task < Task::scale && spec.task != Task::narrow_product)
      side.split_scratch(tickets, partials);
    a.walk(side);
    x.walk(side, 0);
    y.walk(side, 1);
    alpha.walk(side, 0);
    beta.walk(side, 1);
    side.divisors("strips_", 32, {&strips, 1});
    if (spec.task == Task::scale_list) side.divisors("matrix_", 32, {&matrix_blocks, 1});
    side.divisors("chunk_", 32, {&chunk_columns, 1});
    side.word("column_sums", Type::s64, column_sums);
    side.word("strip_columns", Type::s64, strip_columns);
    side.word("is_unit", Type::u32, is_unit);
  }

  BandParameter<Side> a;
  VectorParameter<Side> x;
  VectorParameter<Side> y;
  ScalarParameter<Side> alpha;
  ScalarParameter<Side> beta;
  typename Side::Word is_unit{};
  typename Side::Divisor strips{};
  typename Side::Divisor matrix_blocks{};
  typename Side::Divisor chunk_columns{};
  typename Side::Word tickets{};
  /// The partials are the row sums of each strip's first chunk, of each one's second, and so on.
  /// After `column_sums` elements come the column sums, with `strip_columns` for each strip.
  typename Side::Word partials{};
  typename Side::Word column_sums{};
  typename Side::Word strip_columns{};
};

using Declared = Parameters<ParameterDeclarer>;

ptxgen::Kernel emit(const Spec& spec);

}  // namespace ocblas::templates::structured
