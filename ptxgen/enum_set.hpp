#pragma once

#include <initializer_list>

namespace ocblas {

/// For enums whose values are below 32.
template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet(std::initializer_list<Enum> members) {
    for (const Enum member : members) mask_ |= bit(member);
  }
  constexpr bool has(Enum member) const { return (mask_ & bit(member)) != 0; }
  constexpr EnumSet operator|(EnumSet other) const {
    other.mask_ |= mask_;
    return other;
  }
  constexpr EnumSet operator-(EnumSet other) const {
    other.mask_ = mask_ & ~other.mask_;
    return other;
  }

 private:
  static constexpr unsigned bit(Enum member) { return 1U << static_cast<unsigned>(member); }
  unsigned mask_ = 0;
};

}  // namespace ocblas
