// The multi-unit Victor-Purpura distance, where changing a spike's unit costs k.
#pragma once

#include <memory>

#include "kernels/distances/matrix.hpp"

namespace spikebits {

// Parameter p is the pair (q[p], k[p]).
std::unique_ptr<Metric> labelled_metric(const Trains& rows, const Trains& columns,
                                        std::span<const double> q, std::span<const double> k);

}  // namespace spikebits
