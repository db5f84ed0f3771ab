#include "kernels/words/binning.hpp"

namespace spikebits {

template <class Count>
std::uint64_t bin_spikes(const Trains& trains, const Bins& bins, std::uint64_t cap,
                         std::span<Count> counts, const Execution& execution) {
  constexpr std::size_t kSpikesPerItem = 1 << 15;
  const auto times = trains.times;
  std::vector<std::uint64_t> largest(divide_up(times.size(), kSpikesPerItem));
  const Execution sized = execution.sized_for(5.0 * static_cast<double>(times.size()));
  parallel_for(sized, largest.size(), [&](std::size_t item, Worker&) {
    std::size_t spike = item * kSpikesPerItem;
    const std::size_t last = std::min(times.size(), spike + kSpikesPerItem);
    const auto edge = [&](std::size_t train) { return std::size_t(trains.offsets[train]); };
    std::size_t train =
        std::ranges::upper_bound(trains.offsets, std::int64_t(spike)) - trains.offsets.begin() - 1;
    // A bin belongs to the item that holds its first spike.
    while (spike < last && spike > edge(train) && spike < edge(train + 1) &&
           bins.of(times[spike]) == bins.of(times[spike - 1])) {
      ++spike;
    }
    std::uint64_t most = 0;
    for (; spike < last; ++train) {
      Count* row = counts.data() + train * bins.count;
      std::size_t previous = bins.count;
      std::uint64_t run = 0;
      for (const std::size_t end = edge(train + 1); spike < end; ++spike) {
        const std::size_t bin = bins.of(times[spike]);
        if (spike >= last && bin != previous) break;
        run = run * (bin == previous) + 1;
        row[bin] = static_cast<Count>(std::min(run, cap));
        most = std::max(most, run);
        previous = bin;
      }
    }
    largest[item] = most;
  });
  return largest.empty() ? 0 : std::ranges::max(largest);
}

#define SPIKEBITS_INSTANTIATE(Count)                                                             \
  template std::uint64_t bin_spikes(const Trains&, const Bins&, std::uint64_t, std::span<Count>, \
                                    const Execution&);
SPIKEBITS_INSTANTIATE(std::uint8_t)
SPIKEBITS_INSTANTIATE(std::uint16_t)
SPIKEBITS_INSTANTIATE(std::uint32_t)
SPIKEBITS_INSTANTIATE(std::uint64_t)

}  // namespace spikebits
