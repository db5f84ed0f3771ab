#include "kernels/discrete/class_histograms.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

namespace spikebits {

std::vector<Frequency> class_histograms(std::span<const std::int64_t> symbol_of_trial,
                                        std::span<const std::uint32_t> members,
                                        std::span<const std::size_t> class_sizes,
                                        const Execution& execution) {
  const std::size_t trials = symbol_of_trial.size();
  const auto too_large = [&](std::size_t value) { return value >= trials; };
  if (trials == 0 || members.size() % trials != 0 ||
      std::ranges::any_of(symbol_of_trial, too_large) || std::ranges::any_of(members, too_large) ||
      std::reduce(class_sizes.begin(), class_sizes.end()) != trials) {
    throw std::invalid_argument("symbols, resamples and class sizes do not match");
  }
  const std::size_t symbols = std::ranges::max(symbol_of_trial) + 1;
  const std::size_t resamples = members.size() / trials, per_item = divide_up(1 << 17, trials);
  std::vector<std::vector<Frequency>> parts(divide_up(resamples, per_item));

  parallel_for(
      execution.sized_for(2.0 * members.size()), parts.size(), [&](std::size_t item, Worker&) {
        std::vector<std::uint32_t> counts(symbols), multiplicities(trials + 1);
        for (std::size_t r = item * per_item; r < std::min(resamples, (item + 1) * per_item); ++r) {
          std::size_t slot = r * trials;
          for (std::size_t label = 0; label < class_sizes.size(); slot += class_sizes[label++]) {
            const auto drawn = members.subspan(slot, class_sizes[label]);
            for (const std::uint32_t trial : drawn) ++counts[symbol_of_trial[trial]];
            std::uint32_t most = 0;
            const auto collect = [&](std::size_t symbol) {
              most = std::max(counts[symbol], most);
              ++multiplicities[std::exchange(counts[symbol], 0)];
            };
            if (symbols <= drawn.size()) {
              for (std::size_t symbol = 0; symbol < symbols; ++symbol) collect(symbol);
            } else {
              for (const std::uint32_t trial : drawn) collect(symbol_of_trial[trial]);
            }
            const auto owner = static_cast<std::int64_t>(r * class_sizes.size() + label);
            for (std::uint32_t count = 1; count <= most; ++count) {
              if (multiplicities[count])
                parts[item].push_back({owner, count, std::exchange(multiplicities[count], 0)});
            }
          }
        }
      });

  std::vector<Frequency> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace spikebits
