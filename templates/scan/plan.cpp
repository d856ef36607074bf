#include "templates/scan/plan.hpp"

#include <algorithm>
#include <limits>

#include "templates/tuning/h100.hpp"

namespace ocblas::templates::scan {
namespace {

namespace tuned = h100::scan;

View without_axis(View view, size_t axis) {
  view.sizes[axis] = 1;
  return view;
}

int power_from(int64_t count, int most) {
  return static_cast<int>(
      std::bit_ceil(static_cast<uint64_t>(std::clamp<int64_t>(count, 1, most))));
}

}  // namespace

Plan::Plan(std::span<const View* const> views, const View& lead, size_t axis, int cost,
           const Hardware& hardware)
    : views_(views),
      axis_(axis),
      length_(lead.sizes[axis]),
      kept_(without_axis(lead, axis), views) {
  spec_.sm = static_cast<uint16_t>(hardware.target.sm);
  spec_.kept_rank = kernel_rank(kept_.rank);
  spec_.index_bits = is_wide() ? 64 : 32;
  int widest = 1;
  for (const View* view : views)
    widest = std::max(widest, view->strides[axis] == 0 ? 1 : bytes_of(view->dtype));
  for (int length = kVectorBytes / widest;
       length > 1 && (length * cost > tuned::kMostInstructions || !try_vectors(length));)
    length /= 2;
  choose_groups(lead, cost, hardware);
}

bool Plan::try_vectors(int length) {
  Spec spec = spec_;
  for (size_t i = 0; i < views_.size(); ++i) {
    const Space::Operand& operand = kept_.storage[i];
    const int64_t stride = views_[i]->strides[axis_];
    int64_t steps = static_cast<int64_t>(operand.address >> log2_of(operand.bytes));
    for (size_t axis = 0; axis < kept_.rank && kept_.sizes[axis] > 1; ++axis)
      steps |= operand.strides[axis];
    if (stride != 0 && (stride != 1 || steps % length != 0)) return false;
    spec.layouts.set(i, stride == 0 ? VectorLayout::broadcast : VectorLayout::forward);
  }
  if (length_ % length != 0) return false;
  spec.vector_length = static_cast<uint8_t>(length);
  spec_ = spec;
  return true;
}

// Counts leave room for a block to look past the end.
bool Plan::is_wide() const {
  return std::ranges::any_of(views_, [](const View* view) {
    int64_t reach = 0;
    for (size_t axis = 0; axis < view->rank; ++axis)
      reach += std::abs(view->strides[axis]) * (view->sizes[axis] - 1);
    return reach >= std::numeric_limits<int32_t>::max();
  });
}

void Plan::choose_groups(const View& lead, int cost, const Hardware& hardware) {
  const int64_t rows = kept_.count();
  const int64_t nearest =
      std::abs(Space(without_axis(lead, axis_), std::array{&lead}).storage[0].strides[0]);
  // Few and long rows across memory would keep few blocks busy, however well they read.
  const bool lies_across = kept_.sizes[0] >= ptxgen::kWarpSize / 2 &&
                           nearest < std::abs(lead.strides[axis_]) &&
                           (rows >= 1024 || length_ <= 4096);
  const int most = static_cast<int>(std::bit_floor(static_cast<unsigned>(
      std::max(tuned::kMostInstructions / std::max(cost * spec_.vector_length, 1), 1))));
  int vectors = std::min(spec_.vector_length < 4 ? 2 * tuned::kVectors : tuned::kVectors, most);
  int threads = 1;
  if (!lies_across) {
    vectors = power_from(row_vectors() / 8, vectors);
    threads = power_from(divide_up(row_vectors(), vectors), tuned::kBlockThreads);
    spec_.is_split = rows < tuned::kFewestRows * hardware.multiprocessors &&
                     row_vectors() > tuned::kMostUnsplitChunks * vectors * tuned::kBlockThreads;
    if (spec_.is_split && spec_.vector_length <= 4) vectors = std::min(2 * tuned::kVectors, most);
  } else if (length_ > 4 * vectors && rows < tuned::kEnoughThreads * hardware.multiprocessors) {
    spec_.is_across = true;
    threads = tuned::kAcrossWarps;
  } else {
    vectors = power_from(length_, vectors);
  }
  spec_.vectors = static_cast<uint8_t>(vectors);
  spec_.group_threads = static_cast<uint16_t>(threads);
  spec_.block_threads =
      static_cast<uint16_t>(spec_.is_across ? threads * ptxgen::kWarpSize : tuned::kBlockThreads);
}

int64_t Plan::blocks() const {
  return spec_.is_split ? kept_.count() * chunks() : divide_up(kept_.count(), spec_.slots());
}

void Plan::write(KernelArguments& arguments, std::span<const ptxgen::Type> scalar_types) const {
  Parameters<ArgumentPacker> parameters{kept_.count(), row_vectors(), chunks(), {}};
  for (size_t axis = 0; axis + 1 < spec_.kept_rank; ++axis)
    parameters.kept[axis] = axis < kept_.rank ? kept_.sizes[axis] : 1;
  ArgumentPacker packer = arguments.packer(scalar_types, views_.size() + (spec_.is_split ? 1 : 0));
  parameters.walk(packer, spec_);
  for (size_t i = 0; i < views_.size(); ++i) {
    arguments.address(i) = kept_.storage[i].address;
    arguments.set_stride(i, 0, views_[i]->strides[axis_]);
    for (size_t axis = 0; axis < kept_.rank; ++axis)
      arguments.set_stride(i, 1 + axis, kept_.storage[i].strides[axis]);
  }
}

}  // namespace ocblas::templates::scan
