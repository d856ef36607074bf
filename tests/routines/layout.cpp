#include "routines/layout.hpp"

#include <cctype>

namespace ocblas::test {
namespace {

using Storage = Layout::Storage;
using Structure = Layout::Structure;

/// Returns how a matrix is stored that has these sizes after `op`.
Layout before(int64_t op, int64_t rows, int64_t columns) {
  return op == OCBLAS_OP_N ? Layout{rows, columns} : Layout{columns, rows};
}

int64_t order_on_side(const Arguments& given) {
  return given[given["side"] == OCBLAS_SIDE_LEFT ? "m" : "n"];
}

/// The first letter of a routine's stem gives the structure, and the second the storage.
Layout triangle(const Routine& routine, int64_t order, const Arguments& given) {
  Layout layout{order, order};
  layout.structure = routine.is_hermitian() ? Structure::hermitian : Structure::symmetric;
  if (routine.has("diag")) layout.structure = Structure::triangular;
  if (routine.stem[1] == 'b') layout.storage = Storage::band;
  if (routine.stem[1] == 'p') layout.storage = Storage::packed;
  layout.is_upper = given["uplo"] == OCBLAS_FILL_MODE_UPPER;
  layout.has_unit_diagonal = routine.has("diag") && given["diag"] == OCBLAS_DIAG_UNIT;
  const int64_t diagonals = layout.storage == Storage::band ? given["k"] : order;
  layout.above = layout.is_upper ? diagonals : 0;
  layout.below = layout.is_upper ? 0 : diagonals;
  return layout;
}

Layout structured_matrix(const Routine& routine, const std::string& array, const Arguments& given) {
  if (routine.has("side")) {
    return array == "A" ? triangle(routine, order_on_side(given), given)
                        : Layout{given["m"], given["n"]};
  }
  if (routine.has("C") && array != "C") return before(given["op"], given["n"], given["k"]);
  return triangle(routine, given["n"], given);
}

Layout general_matrix(const Routine& routine, const std::string& array, const Arguments& given) {
  const int64_t n = given["n"];
  const int64_t m = routine.has("m") ? given["m"] : n;
  if (routine.has("kl")) return {m, n, Storage::band, Structure::general, given["kl"], given["ku"]};
  if (routine.has("nrhs") && array != "A") return {m, given["nrhs"]};
  if (!routine.has("opa") || array == "C") return {m, n};
  const bool is_product = routine.has("k");
  return array == "A" ? before(given["opa"], m, is_product ? given["k"] : n)
                      : before(given["opb"], is_product ? given["k"] : m, n);
}

int64_t length_of(const Routine& routine, const std::string& array, const Arguments& given) {
  if (array.ends_with("info")) return given["batch"];
  if (array == "pivots") return given["batch"] * given["n"];
  if (array == "tau") return std::min(given["m"], given["n"]);
  if (!routine.has("m")) return given["n"];
  if (routine.has("side")) return order_on_side(given);
  const bool x_has_m = !routine.has("op") || given["op"] != OCBLAS_OP_N;
  return given[(array == "x") == x_has_m ? "m" : "n"];
}

bool is_matrix(const std::string& array) { return std::isupper(array[0]) != 0; }
char letter_of(const std::string& array) { return static_cast<char>(std::tolower(array[0])); }

}  // namespace

int64_t Layout::place(int64_t row, int64_t column) const {
  if (storage == Storage::dense) return column * leading + row;
  if (storage == Storage::band) return column * leading + above + row - column;
  if (storage == Storage::vector) return (leading < 0 ? row - (rows - 1) : row) * leading;
  return row + column * (is_upper ? column + 1 : 2 * rows - column - 1) / 2;
}

int64_t Layout::reach() const {
  for (int64_t column = columns - 1; column >= 0; --column) {
    if (first_row(column) >= end_row(column)) continue;
    return std::max(place(first_row(column), column), place(end_row(column) - 1, column)) + 1;
  }
  return 0;
}

int64_t Layout::least_leading_dimension() const {
  return storage == Storage::band ? below + above + 1 : std::max<int64_t>(rows, 1);
}

Layout layout_of(const Routine& routine, const std::string& array, const Arguments& arguments) {
  Layout layout = !is_matrix(array)
                      ? Layout{length_of(routine, array, arguments), 1, Storage::vector}
                  : routine.has("uplo") ? structured_matrix(routine, array, arguments)
                                        : general_matrix(routine, array, arguments);
  if (routine.has(leading_name(array))) layout.leading = arguments[leading_name(array)];
  return layout;
}

std::string leading_name(const std::string& array) {
  return std::string(is_matrix(array) ? "ld" : "inc") + letter_of(array);
}

std::string stride_name(const std::string& array) { return {'s', letter_of(array)}; }

}  // namespace ocblas::test
