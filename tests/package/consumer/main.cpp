#include <ocblas/ocblas.hpp>

int main() try {
  ocblas::Handle h;
  ocblas::Buffer<float> x(h, std::vector<float>{-1, 2});
  ocblas::Buffer<float> y(h, 2);
  h.relu(x, y);
  const ocblas::Tensor reversed = ocblas::Tensor(x, {2}).slice(0, 1, -1, -1);
  ocblas::Expr("y += k * x").run(h, {{"x", reversed}, {"k", 3}, {"y", y}});
  ocblas::Buffer<float> z(h, 2);
  h.softmax(ocblas::RowMajor(x, 2, 1), z);
  h.axpy(2, ocblas::Strided(x, 2, -1), z);
  if (h.dot(x, z) != -7) return 3;
  const bool refuses =
      ocblas_relu(h.get(), 3, x.data(), y.data()) == OCBLAS_STATUS_BUFFER_TOO_SMALL;
  return refuses && y.to_host() == std::vector<float>{6, -1} ? 0 : 1;
} catch (const ocblas::Error&) {
  return 2;
}
