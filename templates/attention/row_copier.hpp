#pragma once

#include <functional>

#include "templates/attention/work.hpp"

namespace ocblas::templates::attention {

/// A block copies some rows of a factor to shared memory, in the spec's type and with zeros for
/// what lies outside. Each warp takes its share of the rows, of which each lane finds one's
/// address.
class RowCopier {
 public:
  /// The tile has so many rows and columns. Its first column is `first_column` of the factor.
  RowCopier(const Work& work, Factor factor, int rows, int columns, ptxgen::Value first_column);

  /// This is the row whose address the lane must give.
  ptxgen::Value own_row() const;

  /// Only so many rows are inside. Where there is cp.async, the copies are not committed.
  void copy(ptxgen::Value tile, ptxgen::Value own_address, ptxgen::Value rows_inside) const;

  /// Returns how many words a lane has of a tile, if they are few enough to wait in registers and
  /// cannot be copied without them. Then `load` and `store` may take the place of `copy`.
  size_t waiting_words() const;
  Values load(ptxgen::Value own_address) const;
  void store(ptxgen::Value tile, const Values& words, ptxgen::Value rows_inside) const;

 private:
  /// This is one vector of shared memory. The lanes past a warp's last piece have none.
  struct Piece {
    ptxgen::Value in_warp;
    ptxgen::Value vector;
  };

  int pieces() const;
  Piece piece_at(ptxgen::Value number) const;
  ptxgen::Value column_of(Piece piece) const;
  ptxgen::Value row_of(Piece piece) const;
  ptxgen::Value is_inside(Piece piece, ptxgen::Value rows_inside) const;
  ptxgen::Value source_of(Piece piece, ptxgen::Value own_address) const;
  /// Calls `write` with the piece's address, if there is such a piece.
  void write_to(Piece piece, ptxgen::Value tile,
                const std::function<void(ptxgen::Value)>& write) const;
  Values converted(Values elements) const;
  Values load_pass(ptxgen::Value first, int count, ptxgen::Value own_address) const;
  void store_pass(ptxgen::Value first, ptxgen::Value tile, const Values& words,
                  ptxgen::Value rows_inside) const;
  void copy_elements(Piece piece, ptxgen::Value tile, ptxgen::Value own_address,
                     ptxgen::Value rows_inside) const;

  const Context& context_;
  const Array& array_;
  bool has_vectors_;
  int warp_rows_;
  int columns_;
  /// A vector has so many elements, and a row so many vectors.
  int length_;
  int vectors_;
  ptxgen::Value first_column_;
  ptxgen::Value end_column_;
  ptxgen::Value column_stride_;
};

}  // namespace ocblas::templates::attention
