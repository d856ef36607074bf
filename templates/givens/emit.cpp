#include "templates/givens/emit.hpp"

#include <limits>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"
#include "templates/givens/formulas.hpp"

namespace ocblas::templates::givens {
namespace {

using ptxgen::Value;

struct Device {
  using Real = Value;

  Value constant(double value) const { return builder.real(type, value); }
  static Value select(Value condition, Value a, Value b) { return ptxgen::select(condition, a, b); }
  static Value both(Value a, Value b) { return a & b; }
  static Value either(Value a, Value b) { return a | b; }
  static Value abs(Value x) { return ptxgen::abs(x); }
  static Value sqrt(Value x) { return ptxgen::sqrt(x); }

  template <class Step>
  Row<Value> repeat(int times, const Row<Value>& start, const Step& step) const {
    const auto row_of = [](const Values& x) { return Row<Value>{x[0], x[1], x[2], x[3], x[4]}; };
    const auto with_count = [](const Row<Value>& x, Value count) {
      return Values{x[0], x[1], x[2], x[3], x[4], count};
    };
    return row_of(builder.loop(
        with_count(start, builder.integer(ptxgen::Type::u32, 1)), [&](const Values& state) {
          return ptxgen::Builder::Iteration{with_count(step(row_of(state)), state.back() + 1),
                                            state.back() < times};
        }));
  }

  Value load(size_t pointer, int position = 0) const {
    return builder.load(type, 1, pointers[pointer], position * bytes_of(type))[0];
  }

  /// Reads what the first `inputs` pointers point at.
  Values start(size_t inputs) const {
    wait_for_inputs(builder);
    Values values;
    while (values.size() < inputs) values.push_back(load(values.size()));
    return values;
  }

  void store(size_t pointer, Value value, size_t position = 0) const {
    builder.store(pointers[pointer], {&value, 1}, static_cast<int32_t>(position) * bytes_of(type));
  }

  ptxgen::Builder& builder;
  ptxgen::Type type;
  std::span<const Value> pointers;
};

void emit_rotg(Device& device) {
  const Values x = device.start(2);
  const double smallest = device.type == ptxgen::Type::f32 ? std::numeric_limits<float>::min()
                                                           : std::numeric_limits<double>::min();
  const std::array<Value, 4> results = rotg(device, x[0], x[1], smallest);
  for (size_t i = 0; i < results.size(); ++i) device.store(i, results[i]);
}

void emit_complex_rotg(Device& device) {
  wait_for_inputs(device.builder);
  const auto [r_real, r_imaginary, c, s_real, s_imaginary] = complex_rotg(
      device, {device.load(0, 0), device.load(0, 1), device.load(1, 0), device.load(1, 1)});
  device.store(0, r_real);
  device.store(0, r_imaginary, 1);
  device.store(2, c);
  device.store(3, s_real);
  device.store(3, s_imaginary, 1);
}

void emit_rotmg(Device& device) {
  const Values x = device.start(4);
  const Modified<Value> result = rotmg(device, x[0], x[1], x[2], x[3]);
  device.store(0, result.d1);
  device.store(1, result.d2);
  device.store(2, result.x1);
  for (size_t i = 0; i < result.param.size(); ++i) {
    device.builder.if_(is_written(device, result.param[0], i),
                       [&] { device.store(4, result.param[i], i); });
  }
}

}  // namespace

ptxgen::Kernel emit(const Spec& spec) {
  const bool is_plain = spec.routine == Routine::rotg;
  ptxgen::Builder builder(format_text("{}_{}", is_plain ? "rotg" : "rotmg", name_of(spec.dtype)),
                          ptxgen::find_target(static_cast<int>(spec.sm)).value(), 1);
  ParameterDeclarer declarer(builder);
  Parameters<ParameterDeclarer> parameters;
  parameters.walk(declarer, spec);
  Device device{builder, carried_type(spec.dtype), parameters.pointers};
  (!is_plain ? emit_rotmg : is_complex(spec.dtype) ? emit_complex_rotg : emit_rotg)(device);
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::givens
