// This measures level 2 on structured matrices of about 1 GiB, beside the copy. Only the elements
// that a routine references count.

#include <cmath>

#include "ptxgen/text.hpp"
#include "routines.hpp"

namespace ocblas::bench {
namespace {

constexpr double kShareOfCopy = 0.8;

enum class Storage : uint8_t { full, packed, banded };
enum class Action : uint8_t { symmetric_product, triangular_product, rank_1, rank_2 };

struct Family {
  const char* name;
  const char* types;
  Storage storage;
  Action action;
};

constexpr std::array kFamilies{Family{"symv", "sdcz", Storage::full, Action::symmetric_product},
                               Family{"hemv", "cz", Storage::full, Action::symmetric_product},
                               Family{"spmv", "sd", Storage::packed, Action::symmetric_product},
                               Family{"hpmv", "cz", Storage::packed, Action::symmetric_product},
                               Family{"sbmv", "sd", Storage::banded, Action::symmetric_product},
                               Family{"hbmv", "cz", Storage::banded, Action::symmetric_product},
                               Family{"trmv", "sdcz", Storage::full, Action::triangular_product},
                               Family{"tpmv", "sdcz", Storage::packed, Action::triangular_product},
                               Family{"tbmv", "sdcz", Storage::banded, Action::triangular_product},
                               Family{"syr", "sdcz", Storage::full, Action::rank_1},
                               Family{"her", "cz", Storage::full, Action::rank_1},
                               Family{"spr", "sd", Storage::packed, Action::rank_1},
                               Family{"hpr", "cz", Storage::packed, Action::rank_1},
                               Family{"syr2", "sdcz", Storage::full, Action::rank_2},
                               Family{"her2", "cz", Storage::full, Action::rank_2},
                               Family{"spr2", "sd", Storage::packed, Action::rank_2},
                               Family{"hpr2", "cz", Storage::packed, Action::rank_2}};

/// These count the diagonals that are stored.
constexpr std::array<int64_t, 2> kBands{33, 257};

struct Triangle {
  Triangle(Storage its_storage, const BlasType& type, int64_t diagonals) : storage(its_storage) {
    const int64_t elements = kArrayBytes / type.bytes();
    if (storage == Storage::banded) {
      n = elements / diagonals;
      ld = diagonals;
      referenced = n * ld - ld * (ld - 1) / 2;
    } else {
      n = ld = static_cast<int64_t>(std::sqrt(2 * elements)) / 128 * 128;
      referenced = n * (n + 1) / 2;
    }
  }
  int64_t stored() const { return storage == Storage::packed ? referenced : n * ld; }

  Storage storage;
  int64_t n;
  int64_t ld;
  int64_t referenced;
};

struct Case {
  std::string routine;
  BlasType type;
  Triangle a;
  ocblas_fill_mode_t uplo;
  ocblas_operation_t op;
};

Speeds symmetric_product(Routines& space, const Case& one) {
  const auto& [routine, type, a, uplo, op] = one;
  space.randomize(space.a(), type, a.stored());
  const void* alpha = space.scalar(type, 1);
  const void* beta = space.scalar(type, 0);
  Routine bound;
  if (a.storage == Storage::full) {
    bound = space.both(routine, uplo, a.n, alpha, space.a(), a.ld, space.b(), kContiguous, beta,
                       space.c(), kContiguous);
  } else if (a.storage == Storage::packed) {
    bound = space.both(routine, uplo, a.n, alpha, space.a(), space.b(), kContiguous, beta,
                       space.c(), kContiguous);
  } else {
    // cuBLAS can take thousands of times as long over a band as reading it does.
    bound.ours = space.ours(routine, uplo, a.n, a.ld - 1, alpha, space.a(), a.ld, space.b(),
                            kContiguous, beta, space.c(), kContiguous);
  }
  return space.bandwidth(type, a.referenced + 2 * a.n, bound);
}

Speeds triangular_product(Routines& space, const Case& one) {
  const auto& [routine, type, a, uplo, op] = one;
  Routine bound;
  if (a.storage == Storage::full) {
    space.near_identity(type, a.stored(), a.n, 0, a.ld + 1);
    bound = space.both(routine, uplo, op, OCBLAS_DIAG_NON_UNIT, a.n, space.a(), a.ld, space.b(),
                       kContiguous);
  } else if (a.storage == Storage::packed) {
    // A packed diagonal has no fixed step by which to set it, so it is left implied.
    space.near_identity(type, a.stored(), 0, 0, 1);
    bound.ours =
        space.ours(routine, uplo, op, OCBLAS_DIAG_UNIT, a.n, space.a(), space.b(), kContiguous);
  } else {
    space.near_identity(type, a.stored(), a.n, uplo == OCBLAS_FILL_MODE_LOWER ? 0 : a.ld - 1, a.ld);
    bound.ours = space.ours(routine, uplo, op, OCBLAS_DIAG_NON_UNIT, a.n, a.ld - 1, space.a(), a.ld,
                            space.b(), kContiguous);
  }
  return space.bandwidth(type, a.referenced + 2 * a.n, bound);
}

Speeds rank_update(Routines& space, const Case& one, int64_t rank) {
  const Triangle& a = one.a;
  space.randomize(space.a(), one.type, a.stored());
  space.randomize(space.c(), one.type, a.n);
  const auto bind = [&](auto... y) {
    const void* alpha = space.scalar(one.type, 1e-3);
    return a.storage == Storage::packed ? space.both(one.routine, one.uplo, a.n, alpha, space.b(),
                                                     kContiguous, y..., space.a())
                                        : space.both(one.routine, one.uplo, a.n, alpha, space.b(),
                                                     kContiguous, y..., space.a(), a.ld);
  };
  return space.bandwidth(one.type, 2 * a.referenced + rank * a.n,
                         rank == 1 ? bind() : bind(space.c(), kContiguous));
}

Speeds measure(Routines& space, Action action, const Case& one) {
  space.randomize(space.b(), one.type, one.a.n);
  if (action == Action::symmetric_product) return symmetric_product(space, one);
  if (action == Action::triangular_product) return triangular_product(space, one);
  return rank_update(space, one, action == Action::rank_1 ? 1 : 2);
}

/// `diagonals` is 0 unless the family is banded.
void triangles(Run& run, Routines& space, const Family& family, int64_t diagonals) {
  const std::string band = diagonals == 0 ? "" : format_text(", {} diagonals", diagonals);
  const bool has_op = family.action == Action::triangular_product;
  Cases cases(run, family.name + band, kShareOfCopy);
  for (const BlasType& type : blas_types(family.types)) {
    const Triangle a(family.storage, type, diagonals);
    const std::string routine = type.letter + std::string(family.name);
    for (const ocblas_fill_mode_t uplo : kTriangles) {
      for (const ocblas_operation_t op : {OCBLAS_OP_N, type.adjoint()}) {
        if (!has_op && op != OCBLAS_OP_N) continue;
        const std::string name = format_text("{} {}{}, {}{}", routine, letter_of(uplo),
                                             std::string(has_op ? 1 : 0, letter_of(op)), a.n, band);
        if (cases.wants(name))
          cases.add(name, measure(space, family.action, {routine, type, a, uplo, op}));
      }
    }
  }
  cases.summarize();
}

void gbmv(Run& run, Routines& space, int64_t diagonals) {
  const int64_t k = diagonals / 2;
  Cases cases(run, format_text("gbmv, {} diagonals", diagonals), kShareOfCopy);
  for (const BlasType& type : blas_types()) {
    const int64_t n = kArrayBytes / type.bytes() / diagonals;
    for (const ocblas_operation_t op : {OCBLAS_OP_N, type.adjoint()}) {
      const std::string name =
          format_text("{}gbmv {}, {}, {} diagonals", type.letter, letter_of(op), n, diagonals);
      if (!cases.wants(name)) continue;
      space.randomize(space.a(), type, n * diagonals);
      space.randomize(space.b(), type, n);
      const Work ours = space.ours(type.spell("?gbmv"), op, n, n, k, k, space.scalar(type, 1),
                                   space.a(), diagonals, space.b(), kContiguous,
                                   space.scalar(type, 0), space.c(), kContiguous);
      cases.add(name, space.bandwidth(type, n * diagonals - k * (k + 1) + 2 * n, {ours, nullptr}));
    }
  }
  cases.summarize();
}

}  // namespace

void structured(Run& run) {
  Routines space(2 * kArrayBytes);
  for (const Family& family : kFamilies) {
    if (family.storage == Storage::banded) {
      for (const int64_t diagonals : kBands) triangles(run, space, family, diagonals);
    } else {
      triangles(run, space, family, 0);
    }
  }
  for (const int64_t diagonals : kBands) gbmv(run, space, diagonals);
}

}  // namespace ocblas::bench
