#include "templates/tiny_gemm/multiply.hpp"

#include <map>
#include <numeric>
#include <set>

#include "templates/tuning/h100.hpp"

namespace ocblas::templates::tiny_gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

const ptxgen::Mma* mma_for(const Spec& spec) {
  const int elements = spec.m * spec.k + spec.k * spec.n + spec.m * spec.n;
  if (bytes_of(spec.dtype) > 2 ||
      spec.m * spec.n * spec.k <= h100::tiny_gemm::kMostFmasPerElement * elements)
    return nullptr;
  return best_mma(info_of(spec.dtype).mma_type.value(), ptxgen::find_target(spec.sm).value());
}

int piece_of(int side) { return side > 8 ? 4 : 2; }

/// These are a thread's few lines of one factor, which it reads in vectors where it can. A line
/// outside the matrix repeats one inside it.
class ThreadLines {
 public:
  ThreadLines(const Spec& spec, size_t factor, Value start, Value piece)
      : shared_(SharedMatrices::of_factor(spec, factor)),
        is_transposed_(spec.factors[factor].is_transposed),
        lines_(factor == 0 ? spec.m : spec.n),
        count_(piece_of(lines_)),
        length_(std::gcd(std::gcd(shared_.length, kVectorBytes / bytes_of(spec.dtype)),
                         is_transposed_ ? count_ : 4)),
        start_(start),
        piece_(piece) {}

  /// Neighbouring threads take neighbouring vectors, or else neighbouring rows.
  Value index(int line) const {
    return is_transposed_ ? piece_ * count_ + line : piece_ + line * divide_up(lines_, count_);
  }

  Value at(int line, int k) {
    const int in_vector = (is_transposed_ ? line : k) % length_;
    (is_transposed_ ? line : k) -= in_vector;
    Values& vector = vectors_[{line, k}];
    if (vector.empty()) {
      const int bytes = bytes_of(shared_.dtype);
      const Value own = lines_ % count_ == 0
                            ? index(line)
                            : min(index(line), lines_ - (is_transposed_ ? length_ : 1));
      vector = load_elements(shared_.dtype, length_,
                             is_transposed_ ? start_ + own * bytes + k * shared_.pitch
                                            : start_ + own * shared_.pitch + k * bytes);
    }
    return vector[static_cast<size_t>(in_vector)];
  }

 private:
  SharedMatrices shared_;
  bool is_transposed_;
  int lines_;
  int count_;
  int length_;
  Value start_;
  Value piece_;
  std::map<std::pair<int, int>, Values> vectors_;
};

/// An mma's lanes hold pairs of neighbours, along k in the factors and along n in the sums. Any
/// order will do, so where an axis has four groups of eight, a lane may take all of one group.
struct PairOrder {
  /// Returns the index of a lane's pair in one of the mma's groups. The lane is one of a quad.
  template <class Index>
  Index of(Index lane, int group) const {
    return lane * lane_step + group * (lane_step == 8 ? 2 : 8);
  }

  int lane_step = 2;
};

struct Orders {
  /// Returns the line that a lane loads for a group of eight.
  template <class Index>
  Index line_of(size_t factor, Index lane, int group) const {
    return factor == 0 ? (lane >> 2) + 8 * group : n.of(lane >> 3, group) + ((lane >> 2) & 1);
  }

  PairOrder k;
  PairOrder n;
};

/// Returns how many words the worst bank must serve when each lane accesses `offset_of(lane)`.
int conflicts_of(const std::function<int(int)>& offset_of) {
  std::array<std::set<int>, ptxgen::kWarpSize> banks;
  for (int lane = 0; lane < ptxgen::kWarpSize; ++lane) {
    const int word = offset_of(lane) / 4;
    banks[static_cast<size_t>(word) % banks.size()].insert(word);
  }
  return static_cast<int>(std::ranges::max(banks, {}, &std::set<int>::size).size());
}

/// Dense rows of about 32 elements would put the usual order's accesses into a few banks.
Orders orders_of(const Spec& spec) {
  const auto conflicts = [&](const Orders& orders) {
    int total = conflicts_of([&](int lane) {
      return lane / 4 * SharedMatrices::of_results(spec).pitch + 4 * orders.n.of(lane % 4, 0);
    });
    for (size_t factor = 0; factor < 2; ++factor) {
      total += conflicts_of([&](int lane) {
        const int pitch = SharedMatrices::of_factor(spec, factor).pitch;
        const int line = orders.line_of(factor, lane, 0);
        const int k = orders.k.of(lane % 4, 0);
        return spec.factors[factor].is_transposed ? k * pitch + 2 * line : line * pitch + 2 * k;
      });
    }
    return total;
  };
  const PairOrder k{spec.k > 24 ? 8 : 2};
  const PairOrder n{spec.n > 24 && spec.n % 8 != 0 ? 8 : 2};
  const std::array all{Orders{}, Orders{k, {}}, Orders{{}, n}, Orders{k, n}};
  return *std::ranges::min_element(all, {}, conflicts);
}

/// Returns a lane's register of an mma's fragment, for a group of lines and one of k. What lies
/// past the end of k is zero, and a line outside the matrix repeats the last.
Value fragment_of(const Spec& spec, const Orders& orders, size_t factor, Value start,
                  int line_group, int k_group) {
  ptxgen::Builder& builder = start.builder();
  const int lines = factor == 0 ? spec.m : spec.n;
  const Value zero = builder.integer(Type::u32, 0);
  if (8 * line_group >= lines) return zero;
  const int pitch = SharedMatrices::of_factor(spec, factor).pitch;
  const bool is_transposed = spec.factors[factor].is_transposed;
  const Value lane = builder.lane_index();
  const Value line = min(orders.line_of(factor, lane, line_group), lines - 1);
  const Value own_k = orders.k.of(lane & 3, 0);
  const int k_step = is_transposed ? pitch : 2;
  const Value first = start + line * (is_transposed ? 2 : pitch) + own_k * k_step;
  const auto load = [&](int bytes, int k) {
    if (8 * k_group >= spec.k || k >= spec.k) return zero;
    const bool are_all_inside = orders.k.of(3, 0) + k < spec.k;
    return load_words(bytes, first + k * k_step,
                      are_all_inside ? Predicate() : Predicate(own_k + k < spec.k))[0];
  };
  const int k = orders.k.of(0, k_group);
  if (!is_transposed && spec.k % 2 == 0) return load(4, k);
  const Value low = load(2, k);
  return permute(low, load(2, k + 1), 0x5410);
}

}  // namespace

Multiplier::Multiplier(const Spec& spec)
    : spec_(spec),
      mma_(mma_for(spec)),
      piece_rows_(mma_ == nullptr ? piece_of(spec.m) : spec.m),
      piece_columns_(mma_ == nullptr ? piece_of(spec.n) : spec.n),
      pieces_m_(static_cast<int>(divide_up(spec.m, piece_rows_))),
      pieces_n_(static_cast<int>(divide_up(spec.n, piece_columns_))) {}

void Multiplier::emit(Value thread, Value a, Value b, Value result) const {
  mma_ == nullptr ? by_fma(thread, a, b, result) : by_mma(a, b, result);
}

void Multiplier::store(Value result, Value row, Value column, const Values& sums) const {
  ptxgen::Builder& builder = result.builder();
  const Value address =
      result + row * SharedMatrices::of_results(spec_).pitch + column * bytes_of(sums[0].type());
  const auto write = [&] { builder.store(address, sums); };
  if (mma_ == nullptr ? spec_.m % piece_rows_ == 0 && spec_.n % piece_columns_ == 0
                      : spec_.m % 8 == 0 && spec_.n % 8 == 0)
    return write();
  builder.if_((row < spec_.m) & (column < spec_.n), write);
}

void Multiplier::by_fma(Value thread, Value a, Value b, Value result) const {
  const Value piece_row = small_quotient(thread, pieces_n_);
  ThreadLines rows(spec_, 0, a, piece_row);
  ThreadLines columns(spec_, 1, b, thread - piece_row * pieces_n_);
  const int count = piece_rows_ * piece_columns_;
  Values sums(static_cast<size_t>(count), a.builder().real(carried_type(spec_.dtype), 0));
  for (int k = 0; k < spec_.k; ++k) {
    for (int i = 0; Value & sum : sums) {
      const Value left = rows.at(i / piece_columns_, k);
      sum = fma(left, columns.at(i++ % piece_columns_, k), sum);
    }
  }
  const int most = spec_.factors[1].is_transposed ? kVectorBytes / bytes_of(sums[0].type()) : 1;
  const int length = std::gcd(std::gcd<int>(spec_.n, piece_columns_), most);
  for (int i = 0; i < count; i += length) {
    const Value row = rows.index(i / piece_columns_);
    store(result, row, columns.index(i % piece_columns_),
          {sums.begin() + i, sums.begin() + i + length});
  }
}

void Multiplier::by_mma(Value a, Value b, Value result) const {
  ptxgen::Builder& builder = a.builder();
  const Orders orders = orders_of(spec_);
  // Each instruction along k has its registers for so many groups of lines.
  const auto fragments = [&](size_t factor, int first_group, int groups) {
    std::vector<Values> all;
    for (int k = 0; k < spec_.k; k += mma_->k) {
      Values& own = all.emplace_back();
      for (int i = 0; i < groups * mma_->b_registers(); ++i)
        own.push_back(fragment_of(spec_, orders, factor, factor == 0 ? a : b,
                                  first_group + i % groups, k / 8 + i / groups));
    }
    return all;
  };
  std::vector<std::vector<Values>> rights;
  for (int group = 0; 8 * group < spec_.n; ++group) rights.push_back(fragments(1, group, 1));
  const Value lane = builder.lane_index();
  const size_t length = spec_.n % 2 == 0 ? 2 : 1;
  for (int row = 0; row < spec_.m; row += mma_->m) {
    const std::vector<Values> left = fragments(0, row / 8, 2);
    for (int group = 0; const std::vector<Values>& right : rights) {
      Values sums = builder.variables(Values(4, builder.real(Type::f32, 0)));
      for (size_t i = 0; i < left.size(); ++i)
        sums = builder.multiply(*mma_, left[i], right[i], sums);
      const Value column = orders.n.of(lane & 3, group++);
      for (size_t i = 0; i < (row + 8 < spec_.m ? 4U : 2U); i += length) {
        const Value own_row = (lane >> 2) + row + i / 2 * 8;
        store(result, own_row, column + i % 2, slice_of(sums, i / length, length));
      }
    }
  }
}

}  // namespace ocblas::templates::tiny_gemm
