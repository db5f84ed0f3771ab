// Ward's (1963) clustering of weighted points.
#pragma once

#include <cstdint>
#include <span>

#include "runtime/parallel.hpp"

namespace spikebits {

// Merges points[point][dimension] into `clusters` groups, each time the two that add the least to
// the weighted sum of squares. Names each point's group by one of its members.
void ward_clusters(std::span<const double> points, std::span<const double> weights,
                   std::size_t clusters, std::span<std::int64_t> group_of_point,
                   const Execution& execution);

}  // namespace spikebits
