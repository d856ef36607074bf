// Each driver call of a scenario fails in turn.

#include <gmock/gmock.h>

#include <bit>
#include <set>

#include "driver/cuda/abi.hpp"
#include "driver/fake_driver.hpp"
#include "driver/scratch_pool.hpp"
#include "support/environment.hpp"
#include "support/refusal.hpp"

namespace ocblas::test::faults_test {
namespace {

using Symbols = std::set<std::string_view>;

#define SYMBOL(name, symbol, ...) #symbol,
const Symbols kSymbols{OCBLAS_CUDA_FUNCTIONS(SYMBOL)};
#undef SYMBOL

constexpr size_t kNever = 1 << 30;
constexpr int kUnknownError = 999;
constexpr int kOutOfMemory = driver::cuda::kOutOfMemory;
constexpr int kInvalidPtx = 218;

const Symbols kAllocating{"cuDevicePrimaryCtxRetain", "cuMemAlloc_v2",
                          "cuMemHostAlloc",           "cuStreamCreate",
                          "cuModuleLoadDataEx",       "cuGraphInstantiateWithFlags"};
/// These give something back, mostly in destructors, which have nobody to tell.
const Symbols kReleasing{"cuDevicePrimaryCtxRelease_v2",
                         "cuCtxPopCurrent_v2",
                         "cuMemFreeHost",
                         "cuModuleUnload",
                         "cuGraphDestroy",
                         "cuGraphExecDestroy"};

constexpr uint64_t kArrayBytes = uint64_t{1} << 28;
float* array(uint64_t which) { return std::bit_cast<float*>((2 * which + 1) * kArrayBytes); }

/// This is one pass through a scenario, in which the driver's call number `position` gives
/// `result`.
class Pass {
 public:
  Pass(size_t position, int result) : position_(position), result_(result) {
    driver_ = {};
    driver_.devices = 1;
    for (uint64_t i = 0; i < 3; ++i)
      driver_.memory.push_back({std::bit_cast<uint64_t>(array(i)), kArrayBytes});
    driver_.before_call = [this](std::string_view symbol) {
      calls.push_back(symbol);
      return calls.size() == position_ + 1 ? result_ : 0;
    };
  }
  Pass(const Pass&) = delete;
  Pass& operator=(const Pass&) = delete;
  ~Pass() { driver_ = {}; }

  /// The call must report the fault if it hits it, and succeed if not.
  template <class Call>
  bool once(const Call& call) {
    const size_t before = calls.size();
    const ocblas_status_t status = call();
    const bool met_it = before <= position_ && position_ < calls.size();
    if (met_it && status == OCBLAS_STATUS_SUCCESS) {
      is_excused_ = gives_back();
      EXPECT_TRUE(is_excused_ || has_second_way()) << "it was not reported";
    } else {
      EXPECT_TRUE(met_it ? is_reported(status) : succeeded(status));
    }
    return status == OCBLAS_STATUS_SUCCESS;
  }

  template <class Call>
  void step(const Call& call) {
    if (!once(call)) once(call);
  }

  /// Makes a call that destroys an object, which succeeds whatever the driver says.
  template <class Call>
  void destroy(const Call& call) {
    is_destroying_ = true;
    once(call);
    is_destroying_ = false;
  }

  void create() {
    step([&] { return ocblas_create(&handle); });
  }

  void use_new_stream() {
    step([&] { return ocblas_stream_create(handle, &stream); });
    step([&] { return ocblas_set_stream(handle, stream); });
  }

  void finish() {
    for (const auto& [address, bytes] : driver_.allocated) {
      if (bytes != driver::ScratchPool::kTicketBytes || is_excused_) continue;
      EXPECT_TRUE(driver_.zeroed_on.contains(address)) << "tickets were kept, and not zeroed";
    }
    step([&] { return ocblas_stream_destroy(handle, stream); });
    destroy([&] { return ocblas_destroy(handle); });
    // Stream 0 is the default one.
    driver_.streams.erase(0);
    const FakeThread& thread = driver_.threads[std::this_thread::get_id()];
    const auto left = std::ssize(driver_.allocated) + std::ssize(driver_.streams) +
                      std::ssize(driver_.graph_references) + std::ssize(driver_.loose_objects) +
                      driver_.live_modules + driver_.primary_references + driver_.pushed_contexts +
                      (thread.capture_mode == 0 ? 0 : 1);
    // What the driver would not take back is beyond our help.
    EXPECT_LE(left, is_excused_ ? 1 : 0);
    EXPECT_EQ(driver_.capture_violations, 0);
  }

  bool is_capturing() const {
    return driver_.streams.at(std::bit_cast<uintptr_t>(stream)).capture != 0;
  }

  std::vector<std::string_view> calls;
  ocblas_handle_t handle = nullptr;
  ocblas_stream_t stream = nullptr;

 private:
  std::string_view symbol() const { return calls[position_]; }

  bool gives_back() const {
    const auto earlier = [&](std::string_view name) {
      return std::count(calls.begin(), calls.begin() + static_cast<ptrdiff_t>(position_), name);
    };
    const bool restores_mode =
        symbol() == "cuThreadExchangeStreamCaptureMode" && earlier(symbol()) % 2 == 1;
    const bool is_inner_stream =
        symbol() == "cuStreamDestroy_v2" && earlier("cuStreamCreate") > earlier(symbol()) + 1;
    return is_destroying_ || kReleasing.contains(symbol()) || restores_mode || is_inner_stream;
  }

  bool has_second_way() const {
    return symbol() == "cuMemGetAddressRange_v2" ||
           (symbol() == "cuMemAlloc_v2" && result_ == kOutOfMemory);
  }

  testing::AssertionResult is_reported(ocblas_status_t status) const {
    const std::string code = "error " + std::to_string(result_);
    if (symbol() == "cuInit") return refused(status, OCBLAS_STATUS_NO_DEVICE, {symbol(), code});
    if (result_ == kInvalidPtx)
      return refused(status, OCBLAS_STATUS_COMPILE_FAILED, {"did not compile", code});
    if (result_ != kOutOfMemory)
      return refused(status, OCBLAS_STATUS_EXECUTION_FAILED, {symbol(), code});
    return refused(status, OCBLAS_STATUS_ALLOC_FAILED,
                   {symbol() == "cuMemAlloc_v2" ? "no room for" : symbol()});
  }

  FakeDriver& driver_ = fake_driver();
  size_t position_;
  int result_;
  bool is_destroying_ = false;
  bool is_excused_ = false;
};

/// `reached` is what the scenario is there to call.
void fail_each_call(const std::function<void(Pass&)>& scenario, const Symbols& reached) {
  const ScopedVariable on_cuda("OCBLAS_DEVICE", "cuda");
  const auto run = [&](size_t position, int result) {
    Pass pass(position, result);
    pass.create();
    scenario(pass);
    pass.finish();
    return pass.calls;
  };
  // The first handle of a process also loads the driver.
  run(kNever, 0);
  const std::vector<std::string_view> calls = run(kNever, 0);
  EXPECT_THAT(calls, testing::IsSupersetOf(reached));
  for (size_t position = 0; position < calls.size() && !testing::Test::HasFailure(); ++position) {
    SCOPED_TRACE(testing::Message() << "call " << position << ", " << calls[position]);
    EXPECT_EQ(run(position, kUnknownError).at(position), calls[position]);
    if (kAllocating.contains(calls[position])) run(position, kOutOfMemory);
    if (calls[position] == "cuModuleLoadDataEx") run(position, kInvalidPtx);
  }
}

TEST(DriverFaults, InMemoryAndStreams) {
  fail_each_call(
      [](Pass& pass) {
        pass.use_new_stream();
        void* memory = nullptr;
        pass.step([&] { return ocblas_malloc(pass.handle, 64, &memory); });
        pass.step([&] { return ocblas_memcpy(pass.handle, memory, array(0), 64); });
        pass.step([&] { return ocblas_synchronize(pass.handle); });
        pass.step([&] { return ocblas_free(pass.handle, memory); });
      },
      {"cuInit", "cuDevicePrimaryCtxRetain", "cuMemcpyAsync", "cuMemFree_v2",
       "cuStreamDestroy_v2"});
}

TEST(DriverFaults, InANamedCall) {
  fail_each_call(
      [](Pass& pass) {
        pass.step([&] { return ocblas_relu(pass.handle, 9, array(0), array(1)); });
      },
      {"cuPointerGetAttributes", "cuModuleGetFunction", "cuLaunchKernelEx", "cuModuleUnload"});
}

TEST(DriverFaults, InASplitSumWithAResultOnTheHost) {
  fail_each_call(
      [](Pass& pass) {
        float result = 0;
        pass.step([&] { return ocblas_sasum(pass.handle, 1 << 24, array(0), 1, &result); });
      },
      {"cuMemHostAlloc", "cuMemAlloc_v2", "cuMemsetD8Async", "cuStreamSynchronize"});
}

TEST(DriverFaults, InARowThatAClusterShares) {
  fail_each_call(
      [](Pass& pass) {
        constexpr int64_t kWidth = 1 << 16;
        pass.step([&] {
          return ocblas_softmax(pass.handle, OCBLAS_F32, 1024, kWidth, array(0), kWidth, array(1),
                                kWidth);
        });
      },
      {"cuOccupancyMaxActiveClusters"});
}

TEST(DriverFaults, InACapture) {
  fail_each_call(
      [](Pass& pass) {
        pass.use_new_stream();
        ocblas_set_pointer_mode(pass.handle, OCBLAS_POINTER_MODE_DEVICE);
        ocblas_graph_t graph = nullptr;
        for (int tries = 0; tries < 2 && graph == nullptr; ++tries) {
          if (!pass.is_capturing()) pass.step([&] { return ocblas_capture_begin(pass.handle); });
          pass.step([&] { return ocblas_sasum(pass.handle, 1 << 24, array(0), 1, array(1)); });
          pass.once([&] { return ocblas_capture_end(pass.handle, &graph); });
        }
        pass.step([&] { return ocblas_graph_launch(pass.handle, graph); });
        pass.destroy([&] { return ocblas_graph_destroy(pass.handle, graph); });
      },
      {"cuGraphRetainUserObject", "cuGraphInstantiateWithFlags", "cuGraphLaunch"});
}

TEST(DriverFaults, InAProductThatRepacksAFactorForTensorMaps) {
  fail_each_call(
      [](Pass& pass) {
        constexpr int64_t kInner = 1 << 10;
        constexpr int64_t kColumns = 1 << 12;
        const ocblas_tensor_t a{array(0), nullptr, 0, OCBLAS_F16, 2, {64, kInner}, {kInner + 1, 1}};
        const ocblas_tensor_t b{array(1),           nullptr,      0, OCBLAS_F16, 2,
                                {kInner, kColumns}, {kColumns, 1}};
        const ocblas_tensor_t y{array(2), nullptr, 0, OCBLAS_F16, 2, {64, kColumns}, {kColumns, 1}};
        const std::array args{OCBLAS_TENSOR("a", &a), OCBLAS_TENSOR("b", &b),
                              OCBLAS_TENSOR("y", &y)};
        // The expression is a new one, since an expression keeps its tensor maps.
        ocblas_expr_t expr = nullptr;
        ASSERT_OK(ocblas_expr_create("y = relu(a @ b)", &expr));
        pass.step([&] { return ocblas_expr_run(pass.handle, expr, 3, args.data()); });
        EXPECT_OK(ocblas_expr_destroy(expr));
        EXPECT_EQ(fake_driver().live_modules, 2);
        EXPECT_THAT(fake_driver().last_ptx, testing::HasSubstr("wgmma"));
      },
      {"cuTensorMapEncodeTiled", "cuFuncSetAttribute", "cuMemAlloc_v2"});
}

TEST(DriverFaults, EachMissingSymbolIsNamedAndAnOldVersionComesFirst) {
  expect_in_new_process([] {
    const ScopedVariable on_cuda("OCBLAS_DEVICE", "cuda");
    FakeDriver& driver = fake_driver();
    ocblas_handle_t handle = nullptr;
    for (const std::string_view symbol : kSymbols) {
      driver.missing_symbol = symbol;
      EXPECT_REFUSED(ocblas_create(&handle), NO_DEVICE, "lacks " + driver.missing_symbol + ".");
    }
    driver.missing_symbol = "cuCtxGetId";
    driver.version = 11080;
    EXPECT_REFUSED(ocblas_create(&handle), NO_DEVICE, "CUDA 11.8", "driver 525");
    EXPECT_EQ(driver.primary_references, 0);
    driver = {};
    EXPECT_OK(ocblas_create(&handle));
  });
}

}  // namespace
}  // namespace ocblas::test::faults_test
