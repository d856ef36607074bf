#include "templates/common/loops.hpp"

namespace ocblas::templates {

using ptxgen::Value;

Values fold_range(Value first, Value end, ptxgen::Input step, const Values& initial,
                  const std::function<Values(Value, Values)>& body) {
  ptxgen::Builder& builder = first.builder();
  Values state = builder.variables(initial);
  builder.if_(first < end, [&] {
    builder.loop(std::array{first}, [&](const Values& index) {
      builder.assign(state, builder.variables(body(index[0], state)));
      const Value next = index[0] + step;
      return ptxgen::Builder::Iteration{{next}, next < end};
    });
  });
  return state;
}

void for_range(Value first, Value end, ptxgen::Input step, const std::function<void(Value)>& body) {
  fold_range(first, end, step, {}, [&](Value index, Values none) {
    body(index);
    return none;
  });
}

}  // namespace ocblas::templates
