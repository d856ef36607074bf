#include <ocblas/ocblas.hpp>

int main() try {
  ocblas::Handle h;
  ocblas::Buffer<float> x(h, std::vector<float>{-1, 2});
  ocblas::Buffer<float> y(h, 2);
  h.relu(x, y);
  const bool refuses =
      ocblas_relu(h.get(), 3, x.data(), y.data()) == OCBLAS_STATUS_BUFFER_TOO_SMALL;
  return refuses && y.to_host() == std::vector<float>{0, 2} ? 0 : 1;
} catch (const ocblas::Error&) {
  return 2;
}
