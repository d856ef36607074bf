// These hold every routine above level 1, in both widths, to the bits of ocblas's own function.

#include <dlfcn.h>

#include "routines/cublas_form.hpp"
#include "routines/sampler.hpp"

namespace ocblas::test::forms_test {
namespace {

class DropInForms : public testing::TestWithParam<char> {
 protected:
  DropInForms() {
    shared_handle();
    EXPECT_EQ(call("cublasCreate_v2", static_cast<void*>(&handle_), {}), 0);
  }
  void TearDown() override { EXPECT_EQ(call("cublasDestroy_v2", handle_, {}), 0); }

  int call(const std::string& name, void* first, const Words& others) {
    void* function = dlsym(library_, name.c_str());
    if (function == nullptr) throw std::runtime_error("the drop-in has no " + name);
    return call_with(function, first, others);
  }

  // The other tests use the libraries of version 13.
  void* library_ = dlopen(OCBLAS_DROP_IN_FOLDER "/libcublas.so.12", RTLD_NOW);
  void* handle_ = nullptr;
};

TEST_P(DropInForms, GiveTheBitsOfOcblas) {
  Sampler sampler;
  int count = 0;
  for (const Routine& routine : all_routines()) {
    if (routine.is_level_1() || routine.type != GetParam()) continue;
    if (routine.type == 0 && routine.is("gemv")) continue;
    Trial trial(sampler.small(routine));
    ASSERT_EQ(trial.run(), OCBLAS_STATUS_SUCCESS) << ocblas_last_error();
    const std::vector<Bytes> expected = trial.snapshot();
    ASSERT_EQ(call("cublasSetPointerMode_v2", handle_, {trial.setup().pointer_mode}), 0);
    for (const Width width : {Width::narrow, Width::wide}) {
      trial.restore();
      const std::string name = name_in_cublas(library_, routine, width);
      ASSERT_EQ(call(name, handle_, words_for_cublas(routine, trial.arguments)), 0) << name;
      EXPECT_TRUE(trial.snapshot() == expected) << name;
    }
    ++count;
  }
  EXPECT_GE(count, GetParam() == 0 ? 3 : 35);
}

INSTANTIATE_TEST_SUITE_P(, DropInForms, testing::Values('s', 'd', 'c', 'z', '\0'),
                         [](const auto& type) {
                           return type.param == 0 ? "ex" : std::string(1, type.param);
                         });

}  // namespace
}  // namespace ocblas::test::forms_test
