#include "kernels/spikes/trains.hpp"

#include <algorithm>
#include <functional>
#include <limits>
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

namespace {

// Writes each time at the next free place of its slot. Returns whether the times came in order.
template <class Time, class Slot, class Seconds>
bool scatter(std::span<const Time> times, Slot slot_of, Seconds seconds,
             std::span<std::int64_t> next, std::span<double> sorted) {
  constexpr std::size_t kAhead = 16;
  bool ascending = true;
  Time previous = std::numeric_limits<Time>::lowest();
  for (std::size_t spike = 0; spike < times.size(); ++spike) {
    const Time time = times[spike];
    if (time != time) throw std::invalid_argument("a spike time is NaN");
    ascending &= previous <= time;
    previous = time;
    const auto place = static_cast<std::size_t>(next[slot_of(spike)]++);
    // The processor follows only a few of the hundreds of places being written.
    __builtin_prefetch(&sorted[std::min(place + kAhead, sorted.size() - 1)], 1);
    sorted[place] = seconds(time);
  }
  return ascending;
}

void sort_trains(std::span<double> times, std::span<const std::int64_t> offsets,
                 const Execution& execution) {
  constexpr std::size_t kSpikesPerItem = 1 << 16;
  const std::size_t trains = offsets.size() - 1;
  const std::size_t items = std::min(trains, divide_up(times.size(), kSpikesPerItem));
  parallel_for(execution, items, [&](std::size_t item, Worker&) {
    for (std::size_t train = item * trains / items; train < (item + 1) * trains / items; ++train) {
      const auto first = times.begin() + offsets[train];
      const auto last = times.begin() + offsets[train + 1];
      if (!std::is_sorted(first, last)) std::sort(first, last);
    }
  });
}

}  // namespace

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
  const auto train_of = [&](std::size_t spike) { return train_of_spike[spike]; };
  if (!scatter(times, train_of, std::identity{}, next, sorted)) {
    sort_trains(sorted, offsets, execution);
  }
}

template <class Sample>
Clusters group_clusters(std::span<const Sample> samples, std::span<const std::int32_t> cluster,
                        std::span<const std::int64_t> left_out, double rate,
                        std::span<double> sorted, const Execution& execution) {
  // Slot 0 takes the spikes of no cluster.
  const auto slot_of = [&](std::size_t spike) {
    return static_cast<std::size_t>(std::max<std::int64_t>(cluster[spike], -1) + 1);
  };
  std::vector<std::int64_t> counts(1);
  for (std::size_t spike = 0; spike < samples.size(); ++spike) {
    const std::size_t slot = slot_of(spike);
    if (slot >= counts.size()) [[unlikely]] {
      if (slot > kMaxClusters) throw std::invalid_argument("cluster ids must be below 16,777,216");
      counts.resize(slot + 1);
    }
    ++counts[slot];
  }
  std::vector<bool> unwanted(counts.size());
  unwanted[0] = true;
  for (const std::int64_t id : left_out) {
    if (id >= 0 && id < std::ssize(counts) - 1) unwanted[id + 1] = true;
  }

  Clusters found;
  std::vector<std::int64_t> next(counts.size());
  std::int64_t tail = std::ssize(samples);
  for (std::size_t slot = 0; slot < counts.size(); ++slot) {
    if (unwanted[slot]) {
      next[slot] = tail -= counts[slot];
    } else if (counts[slot] > 0) {
      next[slot] = found.offsets.back();
      found.offsets.push_back(next[slot] + counts[slot]);
      found.ids.push_back(static_cast<std::int64_t>(slot) - 1);
    }
  }
  const auto seconds = [rate](Sample sample) { return static_cast<double>(sample) / rate; };
  if (!scatter(samples, slot_of, seconds, next, sorted)) {
    sort_trains(sorted, found.offsets, execution);
  }
  return found;
}

template Clusters group_clusters(std::span<const std::int64_t>, std::span<const std::int32_t>,
                                 std::span<const std::int64_t>, double, std::span<double>,
                                 const Execution&);
template Clusters group_clusters(std::span<const double>, std::span<const std::int32_t>,
                                 std::span<const std::int64_t>, double, std::span<double>,
                                 const Execution&);

}  // namespace spikebits
