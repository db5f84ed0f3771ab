// The histogram of symbols in each class of trials, under many resamples.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/parallel.hpp"

namespace spikebits {

// In histogram `owner`, `multiplicity` symbols were each seen `count` times.
struct Frequency {
  std::int64_t owner, count, multiplicity;
};

// `members` is [resample][slot], and slots fill the classes in turn. Histogram
// resample * classes + class is that class's. The result is sorted by owner, then count.
std::vector<Frequency> class_histograms(std::span<const std::int64_t> symbol_of_trial,
                                        std::span<const std::uint32_t> members,
                                        std::span<const std::size_t> class_sizes,
                                        const Execution& execution);

}  // namespace spikebits
