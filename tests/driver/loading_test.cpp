#include <gmock/gmock.h>

#include "driver/cuda/api.hpp"
#include "driver/error.hpp"
#include "ptxgen/ir/builder.hpp"
#include "support/environment.hpp"
#include "support/kernel_runner.hpp"

namespace ocblas::driver::loading_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

auto throws(Failure failure, const std::string& cause, const std::string& detail) {
  return testing::Throws<DeviceError>(
      AllOf(testing::Property(&DeviceError::failure, failure),
            testing::Property(&DeviceError::what, AllOf(HasSubstr(cause), HasSubstr(detail)))));
}

TEST(Loading, SaysWhatToDoWithoutADriver) {
  EXPECT_THAT([] { cuda::Api::load("libcuda-that-is-not-there.so.1"); },
              throws(Failure::no_device, "no NVIDIA driver", "OCBLAS_DEVICE=sim"));
}

TEST(Loading, NamesAMissingSymbol) {
  EXPECT_THAT([] { cuda::Api::load("libm.so.6"); },
              throws(Failure::no_device, "lacks cuDriverGetVersion", "Reinstall"));
}

TEST(Loading, RecognisesTheToolkitsStub) {
  if (!std::filesystem::exists(OCBLAS_STUB_DRIVER)) GTEST_SKIP() << "needs the CUDA toolkit";
  // The stub has the driver's soname, so later tests in this process would get it too.
  test::expect_in_new_process([] {
    EXPECT_THAT([] { cuda::Api::load(OCBLAS_STUB_DRIVER); },
                throws(Failure::no_device, "toolkit's stub", "LD_LIBRARY_PATH"));
  });
}

TEST(Loading, PutsTheCompilersLogInTheError) {
  SKIP_WITHOUT_GPU();
  const auto device = open_device(std::nullopt);
  ptxgen::Target too_old = device->facts().target;
  too_old.ptx_version = 60;
  const ptxgen::Kernel kernel = ptxgen::Builder("doomed", too_old, 32).finish();
  EXPECT_THAT([&] { ActiveDevice(*device)->load(kernel); },
              throws(Failure::compile, "doomed", "does not support .target"));
}

}  // namespace
}  // namespace ocblas::driver::loading_test
