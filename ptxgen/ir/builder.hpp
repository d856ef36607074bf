// Builds a kernel's IR, one checked instruction at a time.

#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "ptxgen/ir/kernel.hpp"
#include "ptxgen/ir/matrix.hpp"
#include "ptxgen/ir/value.hpp"

namespace ocblas::ptxgen {

/// Records one kernel. Every instruction is verified as it is added, so that an InvalidIr comes
/// from the line of the generator that caused it. The arithmetic is in value.hpp.
class Builder {
 public:
  Builder(std::string name, Target target, int block_threads);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Target& target() const { return kernel_.target; }
  std::span<const Instruction> body() const { return kernel_.body; }

  /// These set the fields of Kernel that have the same names.
  void set_cluster_blocks(int blocks) { kernel_.cluster_blocks = blocks; }
  void set_resident_blocks(int blocks) { kernel_.resident_blocks = blocks; }

  /// Declares the next kernel parameter and reads it.
  Value parameter(std::string name, Type type);
  /// Declares a tensor map as a parameter, before any of another kind, and gives its address.
  Value tensor_map(std::string name);
  Value thread_index();
  Value lane_index();
  /// The whole warp must take part.
  Value warp_index();
  Value block_index();
  /// Reserves shared memory, and gives its u32 address.
  Value shared_memory(uint32_t bytes, uint32_t alignment = 16);

  /// Makes an f32 or f64 constant, rounded to nearest.
  Value real(Type type, double number);
  /// Makes a constant of any arithmetic type, which must be able to hold the number.
  Value integer(Type type, int64_t number);
  Value from_bits(Type type, uint64_t bits);

  // A u64 address is in global memory and a u32 one in shared memory. An access moves 1, 2 or 4
  // elements and at most 16 bytes, and must be aligned to its whole size.
  std::vector<Value> load(Type type, int count, Value address, int32_t offset = 0);
  void store(Value address, std::span<const Value> values, int32_t offset = 0);
  /// Stores u32 words to the same place in the shared memory of the cluster's block `rank`, and
  /// counts their bytes off its mbarrier. The cluster must have passed its barrier since that
  /// mbarrier was published.
  void send_to_peer(Value rank, Value address, std::span<const Value> words, Value mbarrier);
  /// Asks the L2 cache for the global memory at an address, and waits for nothing.
  void prefetch(Value address);
  /// Loads an element of a read-only table that goes into the kernel's text. `index` is a u32.
  Value look_up(Type type, std::span<const uint32_t> table_words, Value index);

  /// Returns the value in the lane that the low five bits name. The whole warp must take part.
  Value shuffle(Value value, Value lane);
  /// Returns the largest u32 of the whole warp, which must take part.
  Value warp_max(Value value);
  /// Gives the u32 at a global address, and leaves the next number there, or 0 after `last`. What
  /// came before an earlier ticket, through barriers too, can be seen after this one.
  Value take_ticket(Value address, Value last);
  /// Gives the number of the next ticket. What came before the earlier ones can be seen after this.
  Value read_ticket(Value address);
  /// These move a whole u64 between running blocks, past the L1 cache. They order no other memory.
  Value poll(Value address);
  void post(Value address, Value word);

  /// Loads four 8 by 8 matrices of 16-bit elements from shared memory, as one fragment each. Each
  /// lane gives the address of one row. The whole warp must take part.
  std::vector<Value> load_matrices(Value address, int32_t offset, bool is_transposed);
  /// Multiplies the fragments by mma, and returns the new accumulators. `product` is one of kMmas.
  std::vector<Value> multiply(const Mma& product, std::span<const Value> a,
                              std::span<const Value> b, std::span<const Value> accumulators);

  /// Calls a CUDA C++ function. Such a kernel is printed by print_cuda, not as PTX.
  Value call(const std::string& function, Type result, std::span<const Value> arguments);

  /// Runs `body` in the threads where `condition` holds. Its values do not outlive it.
  void if_(Value condition, const std::function<void()>& body);
  void if_else(Value condition, const std::function<void()>& body,
               const std::function<void()>& otherwise);
  /// Returns `usual`, except in the threads where `condition` holds, which run `rare` and take its
  /// values.
  std::vector<Value> replace_if(Value condition, std::span<const Value> usual,
                                const std::function<std::vector<Value>()>& rare);
  /// Holds what one pass of a loop gives.
  struct Iteration {
    std::vector<Value> state;
    Value goes_on;
  };
  /// Runs `body` at least once, each time on the state that it last gave, and gives the final
  /// state. The driver is told not to unroll it.
  std::vector<Value> loop(std::span<const Value> initial,
                          const std::function<Iteration(const std::vector<Value>& state)>& body);
  /// Every thread of the block must reach the same barrier.
  void barrier();
  /// Every thread of the warp must reach this barrier.
  void warp_barrier();
  /// The cluster's barrier has two halves, so that other work can go between them. It orders no
  /// other memory than that of published mbarriers.
  void cluster_arrive();
  void cluster_wait();

  // An mbarrier is 8 bytes of shared memory. Its phase ends once it has had its arrivals, and the
  // bytes that they expect.
  void init_mbarrier(Value mbarrier, int arrivals);
  void publish_mbarriers();
  /// Arrives once, and makes the phase wait for so many more bytes.
  void expect_bytes(Value mbarrier, Input bytes);
  /// Arrives once at this mbarrier in the cluster's block `rank`.
  void arrive(Value mbarrier, Value rank);
  void arrive(Value mbarrier) { effect(Opcode::arrive, {mbarrier}); }
  /// Waits until the phase of this parity has ended.
  void wait_for_mbarrier(Value mbarrier, Value parity);

  /// Returns once the previous kernel on the stream has ended and its writes can be seen.
  void wait_for_previous_grid();

  /// Makes copies that may be changed in place, as other values never are. Variables, loops
  /// and shuffles take complex values too.
  std::vector<Value> variables(std::span<const Value> values);
  void assign(std::span<const Value> targets, const std::vector<Value>& values);

  void effect(Opcode opcode, std::initializer_list<Value> operands = {});
  /// Appends any instruction, with `count` results of one type.
  std::vector<Value> append(Opcode opcode, Type type, int count, std::span<const Value> operands,
                            int32_t offset = 0);
  Value compute(Opcode opcode, Type type, std::span<const Value> operands);

  /// Verifies the whole kernel and hands it over in canonical form.
  Kernel finish() &&;

 private:
  const Instruction& record(Opcode opcode, Type type, int count, std::span<const Value> operands,
                            int32_t offset);

  Kernel kernel_;
};

}  // namespace ocblas::ptxgen
