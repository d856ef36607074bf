// One suite serves the GPU and the simulator: it takes the GPU if there is one.

#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "ocblas/ocblas.h"
#include "support/environment.hpp"

namespace ocblas::test {

bool on_gpu() {
  const char* device = std::getenv("OCBLAS_DEVICE");
  return device == nullptr || !std::string_view(device).starts_with("sim");
}

class ChooseDevice : public testing::Environment {
 public:
  void SetUp() override {
    if (std::getenv("OCBLAS_DEVICE") == nullptr &&
        ocblas_create(&keeps_context_) == OCBLAS_STATUS_NO_DEVICE) {
      setenv("OCBLAS_DEVICE", "sim", 1);
    }
    std::cout << "Testing on " << (on_gpu() ? "the GPU" : "the simulator") << '\n';
  }
  void TearDown() override { ocblas_destroy(keeps_context_); }

 private:
  ocblas_handle_t keeps_context_ = nullptr;
};

}  // namespace ocblas::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::AddGlobalTestEnvironment(new ocblas::test::ChooseDevice);
  return RUN_ALL_TESTS();
}
