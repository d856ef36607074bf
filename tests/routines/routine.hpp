// This file describes the routines of ocblas.h's BLAS section, and calls them by that description.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ocblas/ocblas.h"

namespace ocblas::test {

struct Parameter {
  enum class Kind {
    flag,
    dtype,
    /// A size, a number of diagonals, a leading dimension, an increment or a stride.
    number,
    /// It lies where the pointer mode says.
    scalar,
    /// A vector or a matrix, or one for each entry of a batch.
    array,
    /// The pivots or the info of a factorisation, in device memory.
    integers,
    host_info
  };

  std::string name;
  Kind kind;
  bool is_written;
  bool is_list;
  /// It is declared as float or double, which it may be in a complex routine too.
  bool is_real;

  bool is_in_device_memory() const { return kind == Kind::array || kind == Kind::integers; }
};

/// These are a call's arguments by name. Each is an integer, an enum or an address.
class Arguments {
 public:
  Arguments() = default;
  Arguments(std::initializer_list<std::pair<const std::string, int64_t>> given) : values(given) {}

  int64_t& operator[](const std::string& name) { return values[name]; }
  /// One that was never set is 0.
  int64_t operator[](const std::string& name) const;
  void point(const std::string& name, const void* address);
  void* pointer(const std::string& name) const;

  std::map<std::string, int64_t> values;
};

/// These are the arguments after the handle, in order and followed by zeros.
using Words = std::array<int64_t, 23>;

struct Routine {
  /// This lacks the prefix, as in "zgemm_batched".
  std::string name;
  /// This lacks the type and the form too, as in "gemm".
  std::string stem;
  /// This is s, d, c or z, or 0 if the types are arguments.
  char type;
  /// These are the parameters after the handle.
  std::vector<Parameter> parameters;
  void* function;

  const Parameter* find(std::string_view parameter) const;
  bool has(std::string_view parameter) const { return find(parameter) != nullptr; }
  /// Returns true if the stem is one of these, which spaces separate.
  bool is(std::string_view stems) const;
  bool is_level_1() const { return !has("A") && !has("AP"); }
  bool is_hermitian() const { return stem.starts_with('h'); }
  bool is_substitution() const { return is("trsv tbsv tpsv trsm"); }
  bool is_factorization() const { return has("info"); }

  Words words(const Arguments& arguments) const;
  ocblas_status_t operator()(ocblas_handle_t handle, const Arguments& arguments) const;
};

/// Calls a function that takes a handle and then these, and returns its status.
int call_with(void* function, void* handle, const Words& words);

const std::vector<Routine>& all_routines();
const Routine& routine_named(std::string_view name);

/// Returns the words of a message, such as "lda" and "-1".
std::vector<std::string> words_of(std::string_view message);

}  // namespace ocblas::test
