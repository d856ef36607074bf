#include "blas/routines/sequence.hpp"

#include <algorithm>
#include <cstring>

#include "blas/runtime/launch.hpp"
#include "ptxgen/text.hpp"

namespace ocblas::blas {
namespace {

using driver::Access;
using templates::sequence::Fixed;

uint64_t magnitude(int64_t increment) {
  const auto bits = static_cast<uint64_t>(increment);
  return increment < 0 ? 0 - bits : bits;
}

[[noreturn]] void refuse_overlap(const Array& output, const Array& other) {
  throw Refusal(
      OCBLAS_STATUS_OVERLAP,
      format_text("{} ({}) and {} ({}) share elements; they must be the same view or share none",
                  output.name, output.data, other.name, other.data));
}

}  // namespace

uint64_t Sequence::Vector::first() const {
  return array.address() + (increment < 0 ? array.bytes - array.element_bytes() : 0);
}

bool Sequence::Vector::has_element_at(const void* data) const {
  const uint64_t offset = reinterpret_cast<uintptr_t>(data) - array.address();
  return offset < array.bytes &&
         (increment == 0 || offset / array.element_bytes() % magnitude(increment) == 0);
}

Sequence::Vector Sequence::vector(const char* name, graph::DType dtype, const void* data,
                                  int64_t increment, bool is_written) const {
  uint64_t last = 0;
  if (__builtin_mul_overflow(n_ - 1, magnitude(increment), &last)) last = ~uint64_t{0};
  return {{name, data, dtype, std::max(last, last + 1), is_written ? Access::write : Access::read},
          increment};
}

void Sequence::check() const {
  check_device_arrays(call_, std::array{x_.array, y_.array});
  if (x_.increment == y_.increment) return;
  if (x_.increment == 0 ? y_.has_element_at(x_.array.data) : x_.has_element_at(y_.array.data)) {
    refuse_overlap(y_.array, x_.array);
  }
}

void Sequence::check(const Array& scalar) const {
  if (!call_.scalars_on_device) return check_host_array(call_, scalar);
  check_device_arrays(call_, {&scalar, 1});
  const void* last = element_at(scalar.data, scalar.dtype, static_cast<int64_t>(scalar.count) - 1);
  for (const Vector* vector : {&x_, &y_}) {
    if (vector->array.access != Access::write) continue;
    if (vector->has_element_at(scalar.data) || vector->has_element_at(last))
      refuse_overlap(vector->array, scalar);
  }
}

uint64_t Sequence::argument_for(const Array& scalar, uint64_t part) const {
  const void* data = element_at(scalar.data, scalar.dtype, static_cast<int64_t>(part));
  if (call_.scalars_on_device) return reinterpret_cast<uintptr_t>(data);
  // The scalar is copied as bits, so that the host's floating-point mode has no effect.
  uint64_t bits = 0;
  std::memcpy(&bits, data, scalar.element_bytes());
  return bits;
}

void Sequence::run(Routine routine, std::initializer_list<NamedScalar> scalars) const {
  Fixed fixed = x_.increment == 0 ? Fixed::x : Fixed::y;
  uint64_t steps = n_;
  if (x_.increment == y_.increment) {
    fixed = x_.array.data == y_.array.data ? Fixed::one_element : Fixed::both;
    // Two swaps cancel.
    if (routine == Routine::swap) steps = 2 - n_ % 2;
  }
  // One of the two increments is 0.
  const uint64_t stride =
      static_cast<uint64_t>(x_.increment + y_.increment) * y_.array.element_bytes();
  const auto word = [](uint64_t bits) { return static_cast<int64_t>(bits); };
  templates::sequence::Parameters<templates::ArgumentPacker> parameters{
      word(steps), word(x_.first()), word(y_.first()), word(stride), {}};
  for (size_t i = 0; const NamedScalar& scalar : scalars) {
    const Array parts = parts_at(scalar.name, scalar.dtype, scalar.data, Access::read);
    check(parts);
    for (uint64_t part = 0; part < parts.count; ++part)
      parameters.scalars.at(i++) = word(argument_for(parts, part));
  }
  const templates::sequence::Spec spec{.sm = static_cast<uint32_t>(call_.device->facts().target.sm),
                                       .routine = routine,
                                       .dtype = y_.array.dtype,
                                       .fixed = fixed,
                                       .scalars_on_device = call_.scalars_on_device};
  launch_one_thread(call_, spec, parameters);
}

}  // namespace ocblas::blas
