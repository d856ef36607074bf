#pragma once

#include <cstring>
#include <string>
#include <type_traits>
#include <vector>

#include "graph/short_array.hpp"
#include "ptxgen/ir/tensor_map.hpp"
#include "templates/common/parameters.hpp"
#include "templates/common/space.hpp"
#include "templates/fused_op.hpp"
#include "templates/hardware.hpp"

/// This file has what a family's `plan` is given, and what it makes.
namespace ocblas::templates {

/// This holds any family's spec. A spec is a plain struct without padding that holds no size,
/// pointer or scalar, so its bytes and the kernel graph make the key of the kernel cache.
class AnySpec {
 public:
  AnySpec() = default;
  template <class Spec>
  explicit AnySpec(const Spec& spec) {
    static_assert(std::has_unique_object_representations_v<Spec> && sizeof(Spec) <= sizeof(words_));
    std::memcpy(words_.data(), &spec, sizeof(Spec));
  }

  template <class Spec>
  Spec as() const {
    std::array<char, sizeof(Spec)> bytes;
    std::memcpy(bytes.data(), words_.data(), sizeof(Spec));
    return std::bit_cast<Spec>(bytes);
  }

 private:
  std::array<uint64_t, 13> words_{};
};

/// A tensor map is among a kernel's first arguments, and is encoded anew for each new address.
struct MapArgument {
  size_t array;
  ptxgen::TensorMap map;
  /// The arguments hold the map for this address.
  uint64_t address = 0;
};

/// This is one launch, as planned for one set of shapes, strides and alignments.
struct KernelLaunch {
  struct ArrayArgument {
    Storage storage;
    /// This counts bytes from the tensor's `data`, or from the start of scratch.
    uint64_t offset;
  };

  const FusedOp* op;
  AnySpec spec;
  /// This is the number of elements that it iterates over.
  int64_t count;
  /// This may be more than a grid can have.
  int64_t blocks;
  KernelArguments arguments;
  std::vector<ArrayArgument> arrays;
  std::vector<MapArgument> maps;
  /// The debug log shows this, unless it is empty.
  std::string summary;
};

/// These are the views of a fused op's arrays, in its order, with their axes lined up.
class OperandViews {
 public:
  /// The view must outlast this object.
  void add(Storage storage, const View& view) {
    storages_[count_] = storage;
    views_[count_] = &view;
    origins_[count_] = view.address;
    insert_axes(count_++, storage.inserted);
  }
  void add_copy(Storage storage, const View& view) { replace(count_++, storage, view); }

  /// Adds one of another's arrays as it stands. The other must outlast this object.
  void add(const OperandViews& other, size_t array) {
    storages_[count_] = other.storages_[array];
    origins_[count_] = other.origins_[array];
    views_[count_++] = other.views_[array];
  }
  void insert_axes(size_t array, AxisSet inserted) {
    if (inserted != 0) views_[array] = &(own_[array] = with_axes(*views_[array], inserted));
  }
  void replace(size_t array, Storage storage, const View& view) {
    storages_[array] = storage;
    origins_[array] = view.address;
    views_[array] = &(own_[array] = view);
  }
  /// The view's elements must be among the array's.
  void narrow(size_t array, const View& view) { views_[array] = &(own_[array] = view); }
  void transpose(size_t array) { narrow(array, transposed(*views_[array])); }

  Storage storage_of(size_t array) const { return storages_[array]; }
  std::span<const View* const> views() const { return {views_.data(), count_}; }

  /// Notes what a launch's addresses point into, once they are written. `operand_of` maps each of
  /// the kernel's arrays to its place here.
  template <class OperandOf = std::identity>
  void bind(KernelLaunch& launch, const OperandOf& operand_of = {}) const {
    launch.arrays.resize(count_);
    for (size_t i = 0; i < count_; ++i) {
      const size_t own = operand_of(i);
      launch.arrays[i] = {storages_[own], launch.arguments.address(i) - origins_[own]};
    }
  }

 private:
  size_t count_ = 0;
  ShortArray<Storage, Space::kMaxOperands> storages_{Space::kMaxOperands};
  std::array<const View*, Space::kMaxOperands> views_;
  /// These are the addresses of the whole arrays, of which the views may be parts.
  std::array<uint64_t, Space::kMaxOperands> origins_;
  std::array<View, Space::kMaxOperands> own_;
};

/// A family plans through this. Planning is pure, and allocates only the first time for an op.
class Planner {
 public:
  virtual const Hardware& hardware() const = 0;
  virtual const Sizes& sizes() const = 0;
  virtual const View& view_of(Storage storage) const = 0;
  /// Returns the whole tensor of which this is a view. Two views of one keep their distance in
  /// every call.
  virtual const View& base_of(Storage storage) const = 0;
  virtual bool wants_summaries() const = 0;

  /// The caller then writes the launch's arguments, and binds its arrays.
  virtual KernelLaunch& add_launch(const FusedOp& op, AnySpec spec, int64_t blocks,
                                   int64_t count) = 0;
  /// Reserves scratch that lives from the first launch that binds it to the last.
  virtual Storage add_temporary(int64_t bytes) = 0;
  /// Reserves scratch for the partial results of a split launch.
  virtual void reserve_partials(size_t bytes) = 0;
  /// Says that running each reduction pass as its own launch would be faster.
  virtual void prefer_separate_passes() = 0;

 protected:
  ~Planner() = default;
};

}  // namespace ocblas::templates
