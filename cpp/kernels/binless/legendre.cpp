#include "kernels/binless/legendre.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

namespace spikebits {

void legendre_sums(std::span<const double> times, std::span<const std::int64_t> offsets,
                   std::size_t orders, std::span<double> sums, const Execution& execution) {
  constexpr std::size_t kTrainsPerItem = 256;
  const std::size_t trains = offsets.size() - 1;
  std::vector<double> lag(orders);
  for (std::size_t h = 0; h < orders; ++h) lag[h] = h / (h + 1.0);

  const auto embed = [&](std::size_t item, Worker& worker) {
    const std::size_t first = item * kTrainsPerItem;
    for (std::size_t train = first; train < std::min(trains, first + kTrainsPerItem); ++train) {
      const auto row = sums.subspan(train * orders, orders);
      std::ranges::fill(row, 0.0);
      for (auto spike = offsets[train]; spike < offsets[train + 1]; ++spike) {
        if (spike % (1 << 16) == 0) worker.checkpoint();
        double previous = 0, value = 1;
        for (std::size_t h = 0; h < orders; ++h) {
          row[h] += value;
          const double product = times[spike] * value;
          previous = std::exchange(value, product + lag[h] * (product - previous));
        }
      }
      for (std::size_t h = 0; h < orders; ++h) row[h] *= std::sqrt(2.0 * h + 1);
    }
  };
  parallel_for(execution.sized_for(2.0 * times.size() * orders), divide_up(trains, kTrainsPerItem),
               embed);
}

}  // namespace spikebits
