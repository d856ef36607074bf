#include "oracle/inputs.hpp"

#include <map>
#include <random>

namespace ocblas::test {
namespace {

void add_neighbourhood(const Format& format, Wide value, Bits& values) {
  for (const uint64_t centre : {format.encode(value), format.encode(-value)}) {
    for (uint64_t step = 0; step < 5; ++step) values.push_back((centre + step - 2) & format.mask());
  }
}

/// Adds the values beside the ties of the narrower floats, where a cast that rounded twice would go
/// wrong.
void add_ties(const Format& format, Bits& values) {
  for (const int exponent :
       {-149, -133, -126, -24, -14, 0, 7, 8, 12, 15, 25, 30, 31, 54, 62, 63, 127}) {
    for (const Wide tie :
         {0.0, -0x1p-9, -0x1p-12, -0x1p-25, 0x1p-8, 0x3p-8, 0x1p-11, 0x3p-11, 0x1p-24, 0x1p-53}) {
      add_neighbourhood(format, ldexp(1 + tie, exponent), values);
    }
  }
}

Bits hard_values(const Format& format, size_t count) {
  Bits values;
  add_ties(format, values);
  if (!format.is_float()) return values;

  const Wide ln2 = log(Wide{2});
  const Wide half_pi = 2 * atan(Wide{1});
  const int top = format.bias() + 1;
  for (const int exponent :
       {top, top - 2, top - 2 + format.fraction_bits, top - 1 + format.fraction_bits}) {
    const Wide threshold = exponent * ln2;
    for (const Wide x :
         {Wide(exponent), threshold, threshold / 2, sqrt(threshold), sqrt(2 * threshold)}) {
      add_neighbourhood(format, x, values);
    }
  }
  for (const Wide x :
       {0.25, 0.625, 0.7517915247, 0.7524614221, 1.2784645428, 2.5, 3.0, 4.0, 6.0, 20.0, 0x1p16}) {
    add_neighbourhood(format, x, values);
  }
  for (const Wide x : {ln2 / 2, 3 * ln2 / 2, sqrt(Wide{2}), sqrt(Wide{0.5})})
    add_neighbourhood(format, x, values);

  // These are the f64 and f32 values that lie closest to a multiple of pi/2, and then many more.
  add_neighbourhood(format, ldexp(Wide{6381956970095103}, 797), values);
  add_neighbourhood(format, ldexp(Wide{16367173}, 72), values);
  std::mt19937_64 engine(5);
  for (size_t k = 1; k <= count / 128; ++k) {
    add_neighbourhood(format, static_cast<Wide>(k) * half_pi, values);
    const uint64_t bits = engine();
    add_neighbourhood(format, static_cast<Wide>(bits >> (14 + engine() % 44)) * half_pi, values);
  }
  return values;
}

/// Adds bases and exponents whose power lies anywhere in the type's range.
void add_powers(const Problem& problem, size_t count, std::vector<Bits>& inputs) {
  const Format& format = problem.from;
  const Bits bases = random_values(format, count, 11);
  std::mt19937_64 engine(13);
  std::uniform_real_distribution<double> exponents(-format.bias() - format.fraction_bits - 2,
                                                   format.bias() + 2);
  for (const uint64_t base : bases) {
    const Wide exponent = exponents(engine);
    if (problem.op != Op::pow) {
      inputs[0].push_back(format.encode(pow(Wide{2}, exponent / problem.s)) |
                          (base & format.sign_bit()));
      continue;
    }
    const Wide y = exponent / log2(fabs(Wide{format.decode(base)}));
    inputs[0].push_back(base);
    inputs[1].push_back(format.encode(base >= format.sign_bit() ? rint(y) : y));
  }
}

/// Adds whole powers, most of which the type can hold, and those at the ends of its range from
/// bases near sqrt(2), where the logarithm's error counts most.
void add_hard_powers(const Problem& problem, size_t count, std::vector<Bits>& inputs) {
  const Format& format = problem.from;
  const auto add = [&](Wide base, Wide exponent) {
    inputs[0].push_back(format.encode(base));
    if (problem.op == Op::pow) inputs[1].push_back(format.encode(exponent));
  };
  std::mt19937_64 engine(17);
  const auto up_to = [&](int last) { return std::uniform_int_distribution(0, last)(engine); };
  std::uniform_real_distribution<double> near_one(0.98, 1.02);
  const int digits = format.fraction_bits + 1;
  for (size_t i = 0; i < count; ++i) {
    const int k = 1 + up_to(up_to(digits * 2 / 3));
    const auto whole = static_cast<Wide>(1 + engine() % (uint64_t{2} << (digits / k)));
    add(ldexp(i % 2 == 0 ? whole : -whole, -up_to(8)), k);
    add(2, format.bias() + 1 - up_to(2 * format.bias() + digits));
    const Wide base = sqrt(Wide{i % 2 == 0 ? 2 : 0.5}) * near_one(engine);
    add(base, (i % 4 < 2 ? 1 : -1) * format.bias() * near_one(engine) / log2(base));
  }
}

/// Adds quotients at and beside the ties between subnormals, and the threshold of overflow.
void add_quotients(const Format& format, size_t count, std::vector<Bits>& inputs) {
  std::mt19937_64 engine(19);
  const auto fraction_bits = static_cast<uint64_t>(format.fraction_bits);
  for (size_t i = 0; i < count; ++i) {
    // A divisor with few digits makes exact ties.
    const uint64_t bits = engine() & format.mask();
    const uint64_t divisor = i % 2 == 0 ? bits : bits & ~uint64_t{0} << engine() % fraction_bits;
    const uint64_t shift = 64 - fraction_bits + engine() % fraction_bits;
    const Wide tie = (static_cast<Wide>(engine() >> shift) + 0.5) * format.decode(1);
    const Wide quotient = i % 7 == 0 ? ldexp(Wide{1}, format.bias() + 1) : tie;
    add_neighbourhood(format, quotient * format.decode(divisor), inputs[0]);
    inputs[1].resize(inputs[0].size(), divisor);
  }
}

/// Making these inputs takes longer than most of the tests that use them.
std::vector<Bits> common_inputs(const Format& format, size_t arrays, size_t count) {
  static std::map<std::tuple<int, size_t, size_t>, std::vector<Bits>> made;
  std::vector<Bits>& inputs = made[{format.dtype, arrays, count}];
  if (!inputs.empty()) return inputs;

  const Bits special = special_values(format);
  const Bits hard = hard_values(format, count);
  const auto combinations = static_cast<size_t>(std::pow(special.size(), arrays));
  for (size_t period = 1; inputs.size() < arrays; period *= special.size()) {
    Bits values = random_values(format, count + hard.size(), period);
    if (inputs.empty()) std::copy(hard.begin(), hard.end(), values.begin());
    for (size_t i = 0; i < combinations; ++i)
      values.push_back(special[i / period % special.size()]);
    inputs.push_back(std::move(values));
  }
  return inputs;
}

}  // namespace

Bits special_values(const Format& format) {
  const uint64_t sign = format.sign_bit();
  Bits sizes{0, 1, 2, 3, 7, sign - 2, sign - 1};
  if (format.is_float()) {
    const uint64_t smallest_normal = uint64_t{1} << format.fraction_bits;
    const uint64_t one = format.encode(1);
    sizes = {0,
             1,
             3,
             smallest_normal - 1,
             smallest_normal,
             one - 1,
             one,
             one + 1,
             format.encode(0.5),
             format.encode(2),
             format.encode(3),
             format.infinity() - 1,
             format.infinity(),
             format.infinity() + 1};
  }
  Bits values;
  for (const uint64_t size : sizes) values.insert(values.end(), {size, size | sign});
  return values;
}

Bits random_values(const Format& format, size_t count, uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> unit(-1, 1);
  const std::array<double, 4> ranges{1.5, 4, 24,
                                     format.is_float() ? 0.85 * format.bias() + 16 : 1e5};
  Bits values(count);
  for (uint64_t& value : values) {
    const uint64_t kind = engine() % (ranges.size() + 2);
    value = engine() & format.mask();
    // The pattern's own low bits stay, since a double has none to spare for f64.
    if (kind < ranges.size()) value = format.encode(unit(engine) * ranges[kind]) ^ (value & 7);
  }
  return values;
}

std::vector<Bits> sample_inputs(const Problem& problem, size_t arrays, size_t count) {
  std::vector<Bits> inputs = common_inputs(problem.from, std::max<size_t>(arrays, 1), count);
  if (problem.op == Op::pow || problem.op == Op::pow_scalar || problem.op == Op::powi) {
    add_powers(problem, count / 2, inputs);
    add_hard_powers(problem, count / 8, inputs);
  }
  if (problem.op == Op::div && problem.from.is_float())
    add_quotients(problem.from, count / 8, inputs);
  if (is_composite(problem.op)) {
    // The inputs repeat with b = 1, which shows the first step's error undiluted.
    const Bits first = inputs[0];
    inputs[0].insert(inputs[0].end(), first.begin(), first.end());
    inputs[1].resize(inputs[0].size(), problem.from.encode(1));
  }
  return inputs;
}

}  // namespace ocblas::test
