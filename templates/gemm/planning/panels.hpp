#pragma once

#include "templates/gemm/layout.hpp"
#include "templates/hardware.hpp"

/// A product whose repacked factor would take too much scratch runs as several, each of which
/// makes one panel of the result.
namespace ocblas::templates::gemm {

struct Panels {
  /// This is the axis of the result that is cut.
  size_t axis;
  /// Each panel but the last has this size along it.
  int64_t size;
};

/// Returns true if a copy of the factor stays within the bound on scratch.
bool fits_whole(const Layout& layout, size_t factor);

/// Returns true if the product can be cut so that each panel's copy of the factor does.
bool fits_in_panels(const Layout& layout, size_t factor);

/// Returns the panels for a copy that is too large. `factor` indexes the problem's views.
std::optional<Panels> panels_for(const Problem& problem, size_t factor, const View& copy,
                                 const Hardware& hardware);

/// Returns the part of a view that the panel from `first` on uses.
View part_of(const View& view, const Panels& panels, int64_t first);

}  // namespace ocblas::templates::gemm
