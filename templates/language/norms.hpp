#pragma once

#include "templates/language/reductions.hpp"

/// The reductions that square. Each is a Reduction's `define`.
namespace ocblas::templates::language {

Typed variance(Promotion& promotion, std::span<const Typed> arguments, const Along& along);
Typed rms_norm(Promotion& promotion, std::span<const Typed> arguments, const Along& along);
Typed layer_norm(Promotion& promotion, std::span<const Typed> arguments, const Along& along);

}  // namespace ocblas::templates::language
