#include "kernels/distances/packed.hpp"

#include <algorithm>
#include <limits>

#include "kernels/distances/matrix.hpp"

namespace spikebits {

void PackedSequences::end_sequence() {
  values_.push_back(std::numeric_limits<double>::infinity());
  starts_.push_back(values_.size());
}

std::vector<double> packed_costs(std::span<const double> q) {
  std::vector<double> costs(padded(q.size()));
  std::ranges::transform(q, costs.begin(), [](double cost) {
    return std::min(cost / kTimeScale, std::numeric_limits<double>::max());
  });
  return costs;
}

}  // namespace spikebits
