// Repeats with the correlations between their bins removed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "runtime/parallel.hpp"

namespace spikebits {

// `letters` is trials × columns. Rolls each column down the trials by its shift, into `rolled`, and
// sums terms[k][n] over the column's distinct letters, n being how often each occurs, into
// sums[k][column]. Each row of `terms` has one more entry than there are trials.
template <class Letter>
void roll_columns(std::span<const Letter> letters, std::span<const std::int64_t> shifts,
                  std::span<const double> terms, std::span<Letter> rolled, std::span<double> sums,
                  const Execution& execution) {
  constexpr std::size_t kColumnsPerItem = 64;
  const std::size_t columns = shifts.size(), trials = letters.size() / columns;
  const Execution sized = execution.sized_for(static_cast<double>(letters.size()));
  parallel_for(sized, divide_up(columns, kColumnsPerItem), [&](std::size_t item, Worker& worker) {
    const std::size_t first = item * kColumnsPerItem, rows = trials;
    const std::size_t width = std::min(kColumnsPerItem, columns - first);
    // Rows far apart would evict each other from the cache, so a tile is worked on in a copy.
    auto* const in = static_cast<Letter*>(worker.scratch(0, rows * width * sizeof(Letter)));
    auto* const out = static_cast<Letter*>(worker.scratch(1, rows * width * sizeof(Letter)));
    auto* const fired = static_cast<Letter*>(worker.scratch(2, rows * sizeof(Letter)));
    for (std::size_t row = 0; row < rows; ++row) {
      std::copy_n(&letters[row * columns + first], width, in + row * width);
    }
    for (std::size_t column = 0; column < width; ++column) {
      std::size_t count = 0, target = static_cast<std::size_t>(shifts[first + column]) % rows;
      for (std::size_t row = 0; row < rows; ++row) {
        const Letter letter = in[row * width + column];
        out[target * width + column] = fired[count] = letter;
        count += letter != 0;
        target = target + 1 == rows ? 0 : target + 1;
      }
      if (!std::is_sorted(fired, fired + count)) std::sort(fired, fired + count);
      for (std::size_t k = 0; k < sums.size() / columns; ++k) {
        const double* term = &terms[k * (rows + 1)];
        double sum = term[rows - count];
        for (Letter *run = fired, *end; run < fired + count; run = end) {
          end = std::upper_bound(run, fired + count, *run);
          sum += term[end - run];
        }
        sums[k * columns + first + column] = sum;
      }
    }
    for (std::size_t row = 0; row < rows; ++row) {
      std::copy_n(out + row * width, width, &rolled[row * columns + first]);
    }
  });
}

}  // namespace spikebits
