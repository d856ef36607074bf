#include "templates/sequence/emit.hpp"

#include <array>
#include <functional>

#include "ptxgen/ir/builder.hpp"
#include "ptxgen/text.hpp"
#include "templates/common/elements.hpp"

namespace ocblas::templates::sequence {
namespace {

using ptxgen::Builder;
using ptxgen::Value;

/// This many loads are in flight at once, since the steps wait for memory and for little else.
constexpr int kBatch = 16;

constexpr std::array kNames{"axpy", "swap", "rot", "rotm", "complex_rot"};

struct Elements {
  Value x;
  Value y;
};

/// This is one step of a routine. It rounds as the routine's expression does for other increments.
struct Update {
  std::function<Elements(Value x, Value y)> step;
  Predicate has_effect{};
};

class Emitter {
 public:
  Emitter(Builder& builder, const Spec& spec) : builder_(builder), spec_(spec) {
    ParameterDeclarer declarer(builder);
    parameters_.walk(declarer, spec);
  }

  void emit() const {
    wait_for_inputs(builder_);
    const Update update = make_update();
    const auto body = [&] {
      spec_.fixed == Fixed::x || spec_.fixed == Fixed::y ? loop_over_other(update) : repeat(update);
    };
    update.has_effect ? builder_.if_(*update.has_effect, body) : body();
  }

 private:
  Value load(Value address) const { return load_elements(spec_.dtype, 1, address)[0]; }
  void store(Value address, Value value) const {
    store_elements(spec_.dtype, {&value, 1}, address);
  }
  Value scalar(size_t position, Predicate predicate = {}) const {
    const Value given = parameters_.scalars[position];
    return spec_.scalars_on_device ? load_elements(real_dtype(spec_.dtype), 1, given, predicate)[0]
                                   : given;
  }
  Value complex_scalar(size_t position) const {
    const Value first = scalar(position);
    return complex(first, scalar(position + 1));
  }
  bool writes_x() const { return spec_.routine != Routine::axpy; }

  Update make_update() const {
    if (spec_.routine == Routine::axpy) {
      const Value alpha = is_complex(spec_.dtype) ? complex_scalar(0) : scalar(0);
      return {[=](Value x, Value y) { return Elements{x, fma(alpha, x, y)}; }, alpha != 0.0};
    }
    if (spec_.routine == Routine::rot || spec_.routine == Routine::complex_rot) {
      const Value c = scalar(0);
      const Value s = spec_.routine == Routine::rot ? scalar(1) : complex_scalar(1);
      const Value minus_s = -conj(s);
      return {[=](Value x, Value y) { return Elements{fma(c, x, s * y), fma(c, y, minus_s * x)}; }};
    }
    if (spec_.routine == Routine::rotm) return modified_rotation();
    return {[](Value x, Value y) { return Elements{y, x}; }};
  }

  /// The entries that the flag implies are not read, since rotmg does not write them.
  Update modified_rotation() const {
    const Value flag = scalar(0);
    const Value has_effect = flag != -2.0;
    const Value has_diagonal = has_effect & (flag != 0.0);
    const Value has_off_diagonal = has_effect & (flag <= 0.0);
    const auto entry = [&](size_t position, Value is_given, double implied) {
      return select(is_given, scalar(position, is_given), implied);
    };
    const Value h11 = entry(1, has_diagonal, 1);
    const Value h21 = entry(2, has_off_diagonal, -1);
    const Value h12 = entry(3, has_off_diagonal, 1);
    const Value h22 = entry(4, has_diagonal, 1);
    return {[=](Value x, Value y) {
              return Elements{fma(h11, x, h12 * y), fma(h21, x, h22 * y)};
            },
            has_effect};
  }

  /// One vector is a single element, which stays in a register while the loop goes over the other.
  void loop_over_other(const Update& update) const {
    const bool x_is_fixed = spec_.fixed == Fixed::x;
    const Value fixed = x_is_fixed ? parameters_.x : parameters_.y;
    // The state is the number of steps left, the next address, and the fixed element.
    Values state{parameters_.n, x_is_fixed ? parameters_.y : parameters_.x, load(fixed)};
    for (const int batch : {kBatch, 1}) {
      state = builder_.replace_if(state[0] >= batch, state, [&] {
        return builder_.loop(state, [&](const Values& now) { return steps(update, now, batch); });
      });
    }
    store(fixed, state[2]);
  }

  Builder::Iteration steps(const Update& update, const Values& state, int count) const {
    Values addresses{state[1]};
    Values loaded;
    for (int i = 0; i < count; ++i) {
      loaded.push_back(load(addresses.back()));
      addresses.push_back(addresses.back() + parameters_.stride);
    }
    const bool x_is_fixed = spec_.fixed == Fixed::x;
    Value kept = state[2];
    for (size_t i = 0; i < loaded.size(); ++i) {
      const auto [x, y] = x_is_fixed ? update.step(kept, loaded[i]) : update.step(loaded[i], kept);
      kept = x_is_fixed ? x : y;
      if (writes_x()) store(addresses[i], x_is_fixed ? y : x);
    }
    const Value left = state[0] - count;
    return {{left, addresses.back(), kept}, left >= count};
  }

  /// Both vectors are single elements. Where they are the same one, x is stored last.
  void repeat(const Update& update) const {
    const Values end = builder_.loop(
        Values{parameters_.n, load(parameters_.x), load(parameters_.y)}, [&](const Values& now) {
          Elements next = update.step(now[1], now[2]);
          if (spec_.fixed == Fixed::one_element) next.x = next.y = writes_x() ? next.x : next.y;
          const Value left = now[0] - 1;
          return Builder::Iteration{{left, next.x, next.y}, left != 0};
        });
    store(parameters_.y, end[2]);
    if (writes_x()) store(parameters_.x, end[1]);
  }

  Builder& builder_;
  const Spec& spec_;
  Parameters<ParameterDeclarer> parameters_;
};

}  // namespace

ptxgen::Kernel emit(const Spec& spec) {
  Builder builder(format_text("{}_in_sequence_{}", kNames[static_cast<size_t>(spec.routine)],
                              name_of(spec.dtype)),
                  ptxgen::find_target(static_cast<int>(spec.sm)).value(), 1);
  Emitter(builder, spec).emit();
  return std::move(builder).finish();
}

}  // namespace ocblas::templates::sequence
