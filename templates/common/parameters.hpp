#pragma once

#include <optional>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "templates/common/array.hpp"
#include "templates/common/indexing.hpp"

/// A kernel lists its parameters once, in the `walk` of a struct template over a side. The emitter
/// walks it with a ParameterDeclarer, which gives each member its value in the kernel. The planner
/// fills the members with numbers, and walks it with an ArgumentPacker.
namespace ocblas::templates {

/// The name is formatted only when a kernel is emitted.
struct ParameterName {
  ParameterName(const char* its_pattern, size_t its_first = 0, size_t its_second = 0)
      : pattern(its_pattern), first(its_first), second(its_second) {}

  const char* pattern;
  size_t first;
  size_t second;
};

class ParameterDeclarer {
 public:
  using Word = ptxgen::Value;
  using Divisor = FastDivisor;

  /// The graph gives the scalars' names and types.
  ParameterDeclarer(ptxgen::Builder& builder, const Graph& graph)
      : builder_(builder), graph_(&graph) {}
  explicit ParameterDeclarer(ptxgen::Builder& builder) : builder_(builder) {}

  /// These come before the walk, in the order in which the kernel takes its arrays.
  void add_array(std::string name, DType dtype, VectorLayout layout);
  /// Adds the graph's inputs from `first_input` on and its outputs, with a layout for each.
  void add_graph_arrays(const VectorLayouts& layouts, size_t first_input = 0);

  void word(ParameterName name, ptxgen::Type type, Word& value);
  void signed_count(Word& count) { word("n", ptxgen::Type::s64, count); }
  void tensor_map(size_t number, Word& map);
  void split_scratch(Word& tickets, Word& partials);
  void divisors(const char* prefix, int bits, std::span<Divisor> sizes);
  void scalars();
  /// A 4-bit array's argument is the address of a byte, with its top bit set for the high half.
  void arrays(size_t rank, int bits);

  /// These are complete after the walk.
  Values declared_scalars;
  std::vector<Array> declared_arrays;

 private:
  ptxgen::Builder& builder_;
  const Graph* graph_ = nullptr;
  std::vector<std::string> array_names_;
};

/// This says where the arguments are that change from call to call.
struct ArgumentLayout {
  size_t address(size_t array) const { return first_address + array * (1 + strides); }

  size_t size = 0;
  size_t first_scalar = 0;
  size_t first_address = 0;
  /// This many strides follow each address.
  size_t strides = 0;
  /// Negating this count makes the kernel go through its arrays from their end.
  std::optional<size_t> signed_count{};
  /// The address of the partial results follows that of the tickets.
  std::optional<size_t> tickets{};
  ptxgen::ParameterHash hash{};
};

/// This writes a launch's arguments, and leaves zeros where the layout says that others will.
class ArgumentPacker {
 public:
  using Word = int64_t;
  /// This is the size to divide by.
  using Divisor = int64_t;

  ArgumentPacker(std::span<uint64_t> words, ArgumentLayout& layout,
                 std::span<const ptxgen::Type> scalar_types = {}, size_t arrays = 0)
      : words_(words), layout_(layout = {}), scalar_types_(scalar_types), arrays_(arrays) {}

  void word(ParameterName /*name*/, ptxgen::Type type, Word value) {
    put(type, static_cast<uint64_t>(value));
  }
  void signed_count(Word count) {
    layout_.signed_count = layout_.size;
    word("n", ptxgen::Type::s64, count);
  }
  void tensor_map(size_t /*number*/, Word /*map*/) {
    layout_.hash.add(ptxgen::Type::u64, true);
    for (size_t i = 0; i < ptxgen::kTensorMapWords; ++i) next() = 0;
  }
  void split_scratch(Word /*tickets*/, Word /*partials*/) {
    layout_.tickets = layout_.size;
    put(ptxgen::Type::u64, 0);
    put(ptxgen::Type::u64, 0);
  }
  void divisors(const char* /*prefix*/, int bits, std::span<const Divisor> sizes) {
    for (const Divisor size : sizes) {
      const auto [multiplier, shift] = DivisorConstants::of(size, bits);
      put(index_type(bits), static_cast<uint64_t>(size));
      put(index_type(bits), multiplier);
      put(ptxgen::Type::u32, shift);
    }
  }
  void scalars() {
    layout_.first_scalar = layout_.size;
    for (const ptxgen::Type type : scalar_types_) put(type, 0);
  }
  void arrays(size_t rank, int bits) {
    layout_.first_address = layout_.size;
    layout_.strides = rank;
    for (size_t array = 0; array < arrays_; ++array) {
      put(ptxgen::Type::u64, 0);
      for (size_t axis = 0; axis < rank; ++axis) put(index_type(bits), 0);
    }
  }

 private:
  uint64_t& next() {
    if (layout_.size == words_.size()) throw std::logic_error("a kernel has too many parameters");
    return words_[layout_.size++];
  }
  void put(ptxgen::Type type, uint64_t bits) {
    layout_.hash.add(type);
    next() = bits;
  }

  std::span<uint64_t> words_;
  ArgumentLayout& layout_;
  std::span<const ptxgen::Type> scalar_types_;
  size_t arrays_;
};

/// This keeps a planned launch's arguments, whose scalars and addresses may change later.
class KernelArguments {
 public:
  /// Starts anew. It allocates only the first time for a graph.
  ArgumentPacker packer(std::span<const ptxgen::Type> scalar_types, size_t arrays) {
    constexpr size_t kMostOtherWords = 256;
    const size_t most = kMostOtherWords + scalar_types.size() + arrays * (1 + 2 * kMaxRank);
    if (words_.size() < most) words_.resize(most);
    return {words_, layout_, scalar_types, arrays};
  }

  const ArgumentLayout& layout() const { return layout_; }
  std::span<uint64_t> all() { return {words_.data(), layout_.size}; }
  std::span<const uint64_t> all() const { return {words_.data(), layout_.size}; }

  uint64_t& scalar(size_t position) { return words_[layout_.first_scalar + position]; }
  uint64_t& address(size_t array) { return words_[layout_.address(array)]; }
  void set_stride(size_t array, size_t axis, int64_t stride) {
    words_[layout_.address(array) + 1 + axis] = static_cast<uint64_t>(stride);
  }

 private:
  std::vector<uint64_t> words_;
  ArgumentLayout layout_;
};

}  // namespace ocblas::templates
