#include "templates/reduce/layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "templates/common/elements.hpp"
#include "templates/common/indexing.hpp"

namespace ocblas::templates::reduce {
namespace {

/// A broadcast axis counts as the slowest.
int64_t distance_of(int64_t stride) {
  return stride == 0 ? std::numeric_limits<int64_t>::max() : stride;
}

double bytes_in(const View& view) {
  double bytes = bytes_of(view.dtype);
  for (size_t axis = 0; axis < view.rank; ++axis)
    bytes *= view.strides[axis] == 0 ? 1 : static_cast<double>(view.sizes[axis]);
  return bytes;
}

int64_t reach_of(const Space& space, size_t array) {
  int64_t reach = 0;
  for (size_t axis = 0; axis < space.rank; ++axis)
    reach += std::abs(space.storage[array].strides[axis]) * (space.sizes[axis] - 1);
  return reach;
}

}  // namespace

Layout::Views::Views(const Problem& problem, const Profile& profile)
    : positions{0, DType::u8, problem.space.rank, problem.space.sizes, {}},
      count(problem.views.size()),
      lead(count) {
  std::ranges::copy(problem.views, all.begin());
  for (size_t i = 0; i < count; ++i) {
    if (!profile.is_per_row(i) && (lead == count || bytes_in(*all[i]) > bytes_in(*all[lead])))
      lead = i;
  }
  int64_t step = 1;
  for (size_t axis = 0; axis < positions.rank; ++axis) {
    if ((problem.axes >> axis & 1) == 0) continue;
    positions.strides[axis] = step;
    step *= positions.sizes[axis];
  }
  all[count] = &positions;
  if (profile.needs_positions) ++count;
}

Space Layout::space_of(const View& sizes, unsigned axes) const {
  View order = sizes;
  for (size_t axis = 0; axis < sizes.rank; ++axis) {
    order.strides[axis] = distance_of(views_.all[views_.lead]->strides[axis]);
    if ((axes >> axis & 1) == 0) order.sizes[axis] = 1;
  }
  return {order, {views_.all.data(), views_.count}};
}

Layout::Layout(const Problem& problem, const Profile& profile, Spec& spec)
    : profile_(profile),
      views_(problem, profile),
      kept_(space_of(problem.space, ~unsigned{problem.axes})),
      reduced_(space_of(problem.space, problem.axes)) {
  spec.kept_rank = kernel_rank(kept_.rank);
  spec.reduced_rank = kernel_rank(reduced_.rank);
  spec.index_bits = is_wide() ? 64 : 32;
  if (views_.lead >= problem.views.size()) return;
  const auto distance = [&](const Space& space) {
    return distance_of(space.storage[views_.lead].strides[0]);
  };
  spec.is_across = kept_.sizes[0] > 1 && distance(kept_) < distance(reduced_);
  choose_vectors(spec);
}

uint64_t Layout::address(size_t array) const {
  return kept_.storage[array].address + reduced_.storage[array].address -
         views_.all[array]->address;
}

uint64_t Layout::streamed_inputs() const {
  uint64_t inputs = 0;
  for (size_t i = 0; i < profile_.inputs; ++i) {
    if (kept_.storage[i].strides[0] != 0 && reduced_.storage[i].strides[0] != 0)
      inputs |= uint64_t{1} << i;
  }
  return inputs;
}

bool Layout::has_adjacent_vectors(const Spec& spec) const {
  if (views_.lead >= reduced_.operand_count) return false;
  const Space::Operand& lead = (spec.is_across ? kept_ : reduced_).storage[views_.lead];
  return lead.strides[0] == 1 && lead.bytes * spec.vector_length == kVectorBytes;
}

// Counts leave room for a block to look past the end.
bool Layout::is_wide() const {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  for (size_t i = 0; i < views_.count; ++i) {
    if (std::max(reach_of(kept_, i), reach_of(reduced_, i)) >= kMost) return true;
  }
  return std::max(kept_.count(), reduced_.count()) > kMost;
}

// If rows are ragged, a vector must start where the leading array's does, and otherwise on a vector
// boundary.
VectorLayout Layout::layout_of(size_t array, const Spec& spec) const {
  const Space& first = spec.is_across ? kept_ : reduced_;
  const int64_t stride = first.storage[array].strides[0];
  if (stride == 0) return VectorLayout::broadcast;
  if (stride != 1) return VectorLayout::strided;
  const auto offsets = [&](const auto& of) {
    return of(array) - (spec.is_ragged ? of(views_.lead) : 0);
  };
  int64_t steps = offsets([&](size_t i) {
    return static_cast<int64_t>(address(i) >> log2_of(first.storage[i].bytes));
  });
  for (const Space* space : {&kept_, &reduced_}) {
    for (size_t axis = space == &first ? 1 : 0; axis < space->rank && space->sizes[axis] > 1;
         ++axis)
      steps |= offsets([&](size_t i) { return space->storage[i].strides[axis]; });
  }
  const int length = std::min<int>(spec.vector_length, kVectorBytes / first.storage[array].bytes);
  return (steps & (length - 1)) == 0 ? VectorLayout::forward : VectorLayout::strided;
}

void Layout::choose_vectors(Spec& spec) const {
  // Long code is not repeated for many elements, and states must fit a thread's registers.
  constexpr int kMostInstructions = 4096;
  constexpr int kMostStateBytes = 256;
  constexpr int kShortestRaggedVectors = 16;

  const Space& first = spec.is_across ? kept_ : reduced_;
  const size_t arrays = views_.count - (profile_.needs_positions ? 1 : 0);
  const Space::Operand& lead = first.storage[views_.lead];
  int length = lead.strides[0] == 1 ? kVectorBytes / lead.bytes : 1;
  while (length > 1 && (length * profile_.cost > kMostInstructions ||
                        (spec.is_across && length * profile_.partial_bytes > kMostStateBytes)))
    length /= 2;

  const bool may_be_ragged = !spec.is_across && first.rank == 1 &&
                             first.sizes[0] >= int64_t{kShortestRaggedVectors} * length;
  for (spec.vector_length = static_cast<uint8_t>(length);
       spec.vector_length > 1 && !spec.is_ragged;) {
    if (first.sizes[0] % spec.vector_length == 0 &&
        layout_of(views_.lead, spec) == VectorLayout::forward)
      break;
    spec.is_ragged = may_be_ragged;
    // Few lengths make few kernels, so only a word and then an element are tried.
    const int word = std::max(4 / lead.bytes, 1);
    if (!may_be_ragged)
      spec.vector_length = static_cast<uint8_t>(spec.vector_length > word ? word : 1);
  }
  for (size_t i = 0; i < arrays; ++i) spec.layouts.set(i, layout_of(i, spec));
}

}  // namespace ocblas::templates::reduce
