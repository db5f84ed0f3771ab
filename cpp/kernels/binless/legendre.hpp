// Spike trains as points: sums of Legendre polynomials over their warped times (Victor 2002).
#pragma once

#include <cstdint>
#include <span>

#include "runtime/parallel.hpp"

namespace spikebits {

// Writes sqrt(2h + 1) * sum of P_h(time) for each train (rows) and h below `orders` (columns).
void legendre_sums(std::span<const double> times, std::span<const std::int64_t> offsets,
                   std::size_t orders, std::span<double> sums, const Execution& execution);

}  // namespace spikebits
