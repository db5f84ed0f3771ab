#include "kernels/spikes/trains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace spikebits {

PooledTrains::PooledTrains(const Trains& trains) {
  std::vector<std::pair<double, std::uint32_t>> spikes;
  for (std::size_t trial = 0; trial < trains.trials(); ++trial) {
    spikes.clear();
    for (std::uint32_t unit = 0; unit < trains.units; ++unit) {
      for (const double time : trains.train(trial, unit)) spikes.emplace_back(time, unit);
    }
    std::ranges::sort(spikes);
    for (const auto& [time, unit] : spikes) {
      times_.push_back(time);
      units_.push_back(unit);
    }
    offsets_.push_back(static_cast<std::int64_t>(times_.size()));
  }
}

void group_spikes(std::span<const double> times, std::span<const std::int64_t> train_of_spike,
                  std::span<double> sorted, std::span<std::int64_t> offsets,
                  const Execution& execution) {
  const std::size_t trains = offsets.size() - 1;
  std::ranges::fill(offsets, 0);
  for (const std::int64_t train : train_of_spike) {
    if (static_cast<std::size_t>(train) >= trains) throw std::invalid_argument("no such train");
    ++offsets[train + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());

  std::vector<std::int64_t> next(offsets.begin(), offsets.end() - 1);
  for (std::size_t spike = 0; spike < times.size(); ++spike) {
    if (std::isnan(times[spike])) throw std::invalid_argument("a spike time is NaN");
    sorted[next[train_of_spike[spike]]++] = times[spike];
  }

  constexpr std::size_t kSpikesPerItem = 1 << 16;
  const std::size_t items = std::min(trains, divide_up(times.size(), kSpikesPerItem));
  parallel_for(execution, items, [&](std::size_t item, Worker&) {
    for (std::size_t train = item * trains / items; train < (item + 1) * trains / items; ++train) {
      const auto first = sorted.begin() + offsets[train];
      const auto last = sorted.begin() + offsets[train + 1];
      if (!std::is_sorted(first, last)) std::sort(first, last);
    }
  });
}

}  // namespace spikebits
