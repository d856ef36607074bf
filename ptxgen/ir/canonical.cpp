// Drops unused instructions, and sorts the others by when they are needed.

#include "ptxgen/ir/canonical.hpp"

#include <algorithm>
#include <utility>

namespace ocblas::ptxgen {
namespace {

/// Returns the positions of the instructions that matter, each after those it reads from.
std::vector<size_t> in_order_of_need(const Kernel& kernel) {
  const std::vector<Instruction>& body = kernel.body;
  std::vector<size_t> writer(kernel.registers);
  for (size_t i = 0; i < body.size(); ++i) {
    for (const Operand& result : body[i].results) writer[result.payload] = i;
  }

  std::vector<size_t> order;
  std::vector<bool> seen(body.size());
  // Chains can be too long to recurse over, so this stack holds each instruction and next operand.
  std::vector<std::pair<size_t, size_t>> path;
  for (size_t root = 0; root < body.size(); ++root) {
    if (is_pure(body[root].opcode)) continue;
    seen[root] = true;
    path.emplace_back(root, 0);
    while (!path.empty()) {
      const size_t current = path.back().first;
      const size_t next = path.back().second++;
      if (next == body[current].operands.size()) {
        order.push_back(current);
        path.pop_back();
        continue;
      }
      const Operand& operand = body[current].operands[next];
      if (operand.is_constant || seen[writer[operand.payload]]) continue;
      seen[writer[operand.payload]] = true;
      path.emplace_back(writer[operand.payload], 0);
    }
  }
  return order;
}

/// Numbers the stretches of pure instructions, and the impure ones between them, in program order.
std::vector<size_t> segments(const std::vector<Instruction>& body) {
  std::vector<size_t> segment;
  segment.reserve(body.size());
  size_t current = 0;
  for (const Instruction& instruction : body) {
    const bool pure = is_pure(instruction.opcode);
    segment.push_back(pure ? current : current + 1);
    if (!pure) current += 2;
  }
  return segment;
}

void renumber(Kernel& kernel) {
  std::vector<uint32_t> number(kernel.registers);
  kernel.registers = 0;
  for (Instruction& instruction : kernel.body) {
    for (Operand& operand : instruction.operands) {
      if (!operand.is_constant) operand.payload = number[operand.payload];
    }
    for (Operand& result : instruction.results) {
      number[result.payload] = kernel.registers;
      result.payload = kernel.registers++;
    }
  }
}

}  // namespace

void canonicalize(Kernel& kernel) {
  std::vector<size_t> order = in_order_of_need(kernel);
  const std::vector<size_t> segment = segments(kernel.body);
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return segment[a] < segment[b]; });

  std::vector<Instruction> body;
  body.reserve(order.size());
  for (const size_t position : order) body.push_back(std::move(kernel.body[position]));
  kernel.body = std::move(body);
  renumber(kernel);
}

}  // namespace ocblas::ptxgen
