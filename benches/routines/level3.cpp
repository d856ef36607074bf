// This measures the symmetric, Hermitian and triangular products beside cuBLAS.

#include "ptxgen/text.hpp"
#include "routines.hpp"

namespace ocblas::bench {
namespace {

enum class Level3Action : uint8_t { rank_k, rank_2k, symmetric_product, triangular_product };

struct Level3Family {
  bool is_hermitian() const { return name[0] == 'h'; }
  bool has_side() const { return action >= Level3Action::symmetric_product; }
  bool has_op() const { return action != Level3Action::symmetric_product; }

  const char* name;
  Level3Action action;
};

constexpr std::array kLevel3Families{Level3Family{"syrk", Level3Action::rank_k},
                                     Level3Family{"herk", Level3Action::rank_k},
                                     Level3Family{"syr2k", Level3Action::rank_2k},
                                     Level3Family{"her2k", Level3Action::rank_2k},
                                     Level3Family{"symm", Level3Action::symmetric_product},
                                     Level3Family{"hemm", Level3Action::symmetric_product},
                                     Level3Family{"trmm", Level3Action::triangular_product}};

struct Form {
  /// These are the letters of the arguments that the routine takes, in their order.
  std::string letters;
  ocblas_side_mode_t side;
  ocblas_fill_mode_t uplo;
  ocblas_operation_t op;
};

std::vector<Form> forms_of(const Level3Family& family, const BlasType& type) {
  const bool conjugates =
      family.is_hermitian() || family.action == Level3Action::triangular_product;
  std::vector<Form> forms;
  for (const ocblas_side_mode_t side : kSides) {
    if (!family.has_side() && side != OCBLAS_SIDE_LEFT) continue;
    const std::string first(family.has_side() ? 1 : 0, letter_of(side));
    for (const ocblas_fill_mode_t uplo : kTriangles) {
      const std::string letters = first + letter_of(uplo);
      if (!family.has_op()) {
        forms.push_back({letters, side, uplo, OCBLAS_OP_N});
        continue;
      }
      for (const ocblas_operation_t op : {OCBLAS_OP_N, conjugates ? type.adjoint() : OCBLAS_OP_T})
        forms.push_back({letters + letter_of(op), side, uplo, op});
    }
  }
  return forms;
}

Routine bind(Routines& space, const Level3Family& family, const BlasType& type, const Form& form,
             int64_t n) {
  const std::string name = type.letter + std::string(family.name);
  const void* one = space.scalar(type, 1);
  const void* zero = space.scalar(type, 0);
  const void* a = space.a();
  const void* b = space.b();
  void* c = space.c();
  if (family.action == Level3Action::rank_k)
    return space.both(name, form.uplo, form.op, n, n, one, a, n, zero, c, n);
  if (family.action == Level3Action::rank_2k)
    return space.both(name, form.uplo, form.op, n, n, one, a, n, b, n, zero, c, n);
  if (family.action == Level3Action::symmetric_product)
    return space.both(name, form.side, form.uplo, n, n, one, a, n, b, n, zero, c, n);
  return space.both(name, form.side, form.uplo, form.op, OCBLAS_DIAG_NON_UNIT, n, n, one, a, n, b,
                    n, c, n);
}

void measure(Run& run, Routines& space, const Level3Family& family, int64_t n) {
  Cases cases(run, format_text("{}, {}", family.name, n), 1);
  for (const BlasType& type : blas_types(family.is_hermitian() ? "cz" : "sdcz")) {
    for (const Form& form : forms_of(family, type)) {
      const std::string name =
          format_text("{}{} {}, {}", type.letter, family.name, form.letters, n);
      if (!cases.wants(name)) continue;
      space.randomize(space.a(), type, n * n);
      space.randomize(space.b(), type, n * n);
      Row row = space.time(name, bind(space, family, type, form, n));
      row.target = 0.85;
      cases.add(row);
    }
  }
  cases.summarize();
}

}  // namespace

void level3(Run& run) {
  Routines space;
  for (const int64_t n : {512, 4096}) {
    for (const Level3Family& family : kLevel3Families) measure(run, space, family, n);
  }
}

}  // namespace ocblas::bench
