#include "fusion.hpp"

namespace ocblas::bench {

double Fusion::gigabytes() const {
  double total = 0;
  for (const Operand& operand : tensors) {
    double bytes = operand.format.bytes * operand.passes;
    for (const int64_t size : operand.shape) bytes *= static_cast<double>(size);
    total += 1e-9 * bytes;
  }
  return total;
}

BoundFusion::BoundFusion(Workspace& space, const Fusion& fusion)
    : handle_(space.handle.get()), tensors_(fusion.tensors.size()), args_(fusion.scalars) {
  for (size_t i = 0; i < tensors_.size(); ++i) {
    const Operand& operand = fusion.tensors[i];
    Buffer<uint8_t>& array = space.arrays[operand.array];
    ocblas_tensor_t& tensor = tensors_[i];
    tensor.data = array.data() + operand.offset * operand.format.bytes;
    tensor.base = array.data();
    tensor.capacity = static_cast<size_t>(array.size());
    tensor.dtype = operand.format.dtype;
    tensor.rank = static_cast<int32_t>(operand.shape.size());
    int64_t dense = 1;
    for (size_t axis = operand.shape.size(); axis-- > 0; dense *= operand.shape[axis]) {
      tensor.shape[axis] = operand.shape[axis];
      tensor.strides[axis] = operand.strides.empty() ? dense : operand.strides[axis];
    }
    args_.push_back(OCBLAS_TENSOR(operand.name, &tensor));
  }
  const char* source = fusion.source.c_str();
  check(fusion.cuda == nullptr ? ocblas_expr_create(source, &expr_)
                               : ocblas_expr_create_with_cuda(source, fusion.cuda, &expr_));
}

Fusion small_fusion() {
  return {"four tensors",
          "y = gelu(x + bias) * gate",
          {{"x", 0, test::kF32, {4, 64}},
           {"bias", 1, test::kF32, {64}},
           {"gate", 2, test::kF32, {4, 64}},
           {"y", 3, test::kF32, {4, 64}}}};
}

}  // namespace ocblas::bench
