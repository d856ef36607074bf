#pragma once

#include <algorithm>
#include <array>

namespace ocblas::templates {

/// These are the peak rates of one multiprocessor in one cycle, from NVIDIA's data sheets. The cost
/// model scales the H100's measured figures by them. Only the H100's row has been measured against.
struct CardRates {
  int sm;
  /// These three are multiply-adds: by mma.sync of 16 bits with f32 sums, by FMA, and in f64.
  double mma;
  double fma;
  double f64;
  double memory_bytes;
};

// Where GeForce cards share a target with others, the row is theirs.
inline constexpr auto kCardRates = std::to_array<CardRates>({
    {75, 512, 64, 2, 5},
    {80, 1024, 64, 64, 12},
    {86, 256, 128, 2, 6.5},
    {89, 256, 128, 2, 3},
    {90, 1300, 128, 128, 13},
    {100, 1024, 128, 64, 27},
    {120, 256, 128, 2, 4.4},
});

/// `sm` is that of a target.
constexpr const CardRates& rates_of(int sm) {
  return *std::ranges::find(kCardRates, sm, &CardRates::sm);
}

inline constexpr int kH100Multiprocessors = 132;

}  // namespace ocblas::templates
