#include "templates/tiny_gemm/emit.hpp"

#include "ptxgen/ir/async.hpp"
#include "templates/gemm/epilogue.hpp"
#include "templates/tiny_gemm/multiply.hpp"
#include "templates/tiny_gemm/parameters.hpp"

namespace ocblas::templates::tiny_gemm {
namespace {

using ptxgen::Type;
using ptxgen::Value;

/// Without cp.async, a thread loads so many pieces before it stores them.
constexpr int kLoadsAtOnce = 8;

/// This is the place of an element among a block's matrices.
struct Place {
  Place(Value element, const SharedMatrices& shape)
      : row(small_quotient(element, shape.length)),
        column(element - row * shape.length),
        matrix(small_quotient(row, shape.rows)) {}

  Value shared_offset(const SharedMatrices& shape) const {
    return row * shape.pitch + column * bytes_of(shape.dtype);
  }

  /// This counts the rows of all the block's matrices.
  Value row;
  Value column;
  Value matrix;
};

class KernelBody {
 public:
  KernelBody(ptxgen::Builder& builder, const Graph& graph, const Spec& spec)
      : builder_(builder), graph_(graph), spec_(spec), results_(SharedMatrices::of_results(spec)) {
    ParameterDeclarer declarer(builder, graph);
    gemm::add_arrays(declarer, spec.dtype, spec.dtype, spec.products, spec.layouts);
    parameters_.walk(declarer, spec);
    operands_ = gemm::Operands(declarer, graph, spec.products);
    first_ = builder.block_index() * parameters_.block_matrices;
    count_ = min(parameters_.block_matrices, parameters_.matrices - first_);
    const auto reserve = [&](const SharedMatrices& shape) {
      return builder.shared_memory(static_cast<uint32_t>(spec.capacity * shape.matrix_bytes()));
    };
    for (size_t factor = 0; factor <= spec.products; ++factor) {
      factor_starts_.push_back(reserve(SharedMatrices::of_factor(spec, factor)));
      if (factor > 0) result_starts_.push_back(reserve(results_));
    }
    for (size_t i = 0; spec.listed_arrays >> i != 0; ++i) {
      if ((spec.listed_arrays >> i & 1) == 0) continue;
      const size_t factors = operands_.factors.size();
      Array& list = i < factors ? operands_.factors[i] : operands_.others[i - factors];
      list.may_be_misaligned = true;
      lists_.emplace_back(&list, builder.shared_memory(8U * spec.capacity));
    }
  }

  void emit() const {
    wait_for_inputs(builder_);
    if (spec_.listed_arrays != 0) copy_lists();
    const auto products = [&] {
      for (size_t factor = 0; factor <= spec_.products; ++factor) copy_in(factor);
      if (builder_.target().has(ptxgen::kAsyncCopies)) {
        commit_copies(builder_);
        wait_for_copies(builder_, 0);
      }
      builder_.barrier();
      for (size_t product = 0; product < spec_.products; ++product) multiply(product);
      builder_.barrier();
    };
    const Predicate& is_read = operands_.factors[0].predicate;
    is_read ? builder_.if_(*is_read, products) : products();
    in_vectors(count_ * (spec_.m * spec_.n), spec_.length, spec_.is_flat, 1,
               [&](Value element, int length, Value /*end*/) { finish(element, length); });
  }

 private:
  /// Shares the elements out among the threads, `length` at a time, and `at_once` times that in an
  /// iteration. If they `may_leave_some`, those are taken singly. `body` gets the first element,
  /// the length, and the end of the elements that have it.
  void in_vectors(Value elements, int length, bool may_leave_some, int at_once,
                  const std::function<void(Value, int, Value)>& body) const {
    const Value end = elements & ~(static_cast<uint32_t>(length) - 1);
    const Value first = builder_.thread_index() * length;
    builder_.if_(first < end, [&] {
      builder_.loop(std::array{first}, [&](const Values& state) {
        body(state[0], length, end);
        const Value next = state[0] + at_once * length * spec_.block_threads;
        return ptxgen::Builder::Iteration{{next}, next < end};
      });
    });
    if (!may_leave_some || length == 1) return;
    const Value left = end + builder_.thread_index();
    builder_.if_(left < elements, [&] { body(left, 1, elements); });
  }

  /// Every access needs an entry, and must not wait for global memory to give it.
  void copy_lists() const {
    in_vectors(count_, 1, false, 1, [&](Value matrix, int /*length*/, Value /*end*/) {
      Values entries;
      for (const auto& [list, copy] : lists_)
        entries.push_back(listed_matrix(*list, first_ + matrix).start);
      for (size_t i = 0; i < lists_.size(); ++i)
        builder_.store(lists_[i].second + matrix * 8, {&entries[i], 1});
    });
    builder_.barrier();
  }

  Value start_of(const Array& array, Value matrix) const {
    const auto list = std::ranges::find(lists_, &array, &std::pair<const Array*, Value>::first);
    if (list != lists_.end()) return builder_.load(Type::u64, 1, list->second + matrix * 8)[0];
    return start_of_matrix(array, indices_of(first_ + matrix, parameters_.batch, spec_.batch_rank));
  }

  /// `along` is the array's axis that its rows lie along.
  Value address_in(const Array& array, size_t along, bool is_flat, const SharedMatrices& shape,
                   Value element) const {
    if (is_flat) {
      if (array.layout == VectorLayout::broadcast) return array.start;
      return array.at_offset(convert(Type::u64, first_) * (shape.rows * shape.length) +
                             convert(Type::u64, element));
    }
    const Place place(element, shape);
    const Value offset =
        convert(Type::u64, place.row - place.matrix * shape.rows) * array.strides[1 - along] +
        convert(Type::u64, place.column) * array.strides[along];
    const Value start = start_of(array, place.matrix);
    return start + offset * bytes_of(array.dtype);
  }

  static Value shared_offset(const SharedMatrices& shape, Value element) {
    const int bytes = bytes_of(shape.dtype);
    return shape.pitch == shape.length * bytes ? element * bytes
                                               : Place(element, shape).shared_offset(shape);
  }

  void copy_in(size_t factor) const {
    const FactorSpec own = spec_.factors[std::min<size_t>(factor, 1)];
    const SharedMatrices shape = SharedMatrices::of_factor(spec_, factor);
    const auto is_async = [&](int length) {
      return length * bytes_of(spec_.dtype) >= 4 && builder_.target().has(ptxgen::kAsyncCopies);
    };
    const int at_once = is_async(own.length) ? 1 : kLoadsAtOnce;
    const auto copy = [&](Value first, int length, Value end) {
      const int bytes = length * bytes_of(spec_.dtype);
      const Array& array = operands_.factors[factor];
      const auto from = [&](Value element) {
        return address_in(array, own.is_transposed ? 1 : 0, own.is_flat, shape, element);
      };
      const auto to = [&](Value element) {
        return factor_starts_[factor] + shared_offset(shape, element);
      };
      if (is_async(length)) {
        const Value target = to(first);
        const Value source = from(first);
        const auto start = [&] {
          copy_async(target, source, bytes, builder_.integer(Type::u32, bytes));
        };
        if (!array.may_be_misaligned) return start();
        return builder_.if_else((convert(Type::u32, source) & (bytes - 1)) == 0, start, [&] {
          store_words(bytes, array.load_words(bytes, source, {}), target);
        });
      }
      std::vector<std::pair<Value, Values>> loaded;
      for (int i = 0; i < (length == own.length ? at_once : 1); ++i) {
        const Value element = first + i * length * spec_.block_threads;
        loaded.emplace_back(element, array.load_words(bytes, from(min(element, end - length)), {}));
      }
      for (const auto& piece : loaded)
        builder_.if_(piece.first < end, [&] { store_words(bytes, piece.second, to(piece.first)); });
    };
    in_vectors(count_ * (shape.rows * shape.length), own.length, own.is_flat, at_once, copy);
  }

  void multiply(size_t product) const {
    const Multiplier multiplier(spec_);
    in_vectors(count_ * multiplier.threads(), 1, false, 1,
               [&](Value number, int /*length*/, Value /*end*/) {
                 const Value matrix = small_quotient(number, multiplier.threads());
                 const auto start_of = [&](size_t factor) {
                   return factor_starts_[factor] +
                          matrix * SharedMatrices::of_factor(spec_, factor).matrix_bytes();
                 };
                 const Value thread = number - matrix * multiplier.threads();
                 const Values starts{start_of(0), start_of(1 + product),
                                     result_starts_[product] + matrix * results_.matrix_bytes()};
                 multiplier.emit(thread, starts[0], starts[1], starts[2]);
               });
  }

  void finish(Value element, int length) const {
    const int bytes = bytes_of(results_.dtype);
    const int at_once = std::min(length, kVectorBytes / bytes);
    std::vector<Values> arguments;
    for (const Value start : result_starts_) {
      Values& sums = arguments.emplace_back();
      for (int i = 0; i < length; i += at_once) {
        append(sums, load_elements(results_.dtype, at_once,
                                   start + shared_offset(results_, element) + i * bytes,
                                   operands_.factors[0].predicate));
      }
    }
    const auto address_of = [&](const Array& array) {
      return address_in(array, 0, spec_.is_flat, results_, element);
    };
    const size_t inputs = graph_.arrays().size() - spec_.products;
    for (const Array& input : std::span(operands_.others).first(inputs))
      arguments.push_back(input.load(address_of(input), length));
    const Evaluator evaluator(builder_, graph_, operands_.scalars,
                              gemm::elements_per_iteration(graph_));
    for (size_t i = inputs; const Values& result : evaluator.compute(arguments, length)) {
      const Array& output = operands_.others[i++];
      output.store(address_of(output), result);
    }
  }

  ptxgen::Builder& builder_;
  const Graph& graph_;
  const Spec& spec_;
  SharedMatrices results_;
  Parameters<ParameterDeclarer> parameters_;
  gemm::Operands operands_;
  /// The block takes `count_` matrices, from `first_` on.
  Value first_;
  Value count_;
  Values factor_starts_;
  Values result_starts_;
  /// Each list has a copy of the block's entries, at this address in shared memory.
  std::vector<std::pair<const Array*, Value>> lists_;
};

}  // namespace

ptxgen::Kernel emit(std::string name, const Graph& graph, const Spec& spec) {
  ptxgen::Builder builder(std::move(name), ptxgen::find_target(spec.sm).value(),
                          spec.block_threads);
  builder.set_resident_blocks((bytes_of(spec.dtype) == 8 ? 768 : 1024) / spec.block_threads);
  KernelBody(builder, graph, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::tiny_gemm
