#include "kernels/clustering/classify.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace spikebits {

void add_votes(const DistanceRows& distances, double exponent, const Resamples& resamples,
               std::span<double> tables, const Execution& execution) {
  // Enough batches to repay weighing the distances, and few enough to stay in the cache.
  constexpr std::size_t kBatchesPerItem = 32;
  const ResampleView view = resamples.view();
  const std::size_t batches = divide_up(view.count, kBatch);
  const double votes = static_cast<double>(distances.parameters * distances.rows) * view.count;
  const Execution sized = execution.sized_for(votes * (2 + 0.04 * view.trials));
  const std::size_t for_threads = divide_up(sized.threads, distances.parameters);
  const std::size_t parts =
      std::min(batches, divide_up(divide_up(batches, kBatchesPerItem), for_threads) * for_threads);
  const auto kernel = SPIKEBITS_DISPATCH(cast_votes);

  // An item owns its tables, so their sums do not depend on the number of threads.
  parallel_for(sized, distances.parameters * parts, [&](std::size_t item, Worker& worker) {
    const std::size_t parameter = item / parts, part = item % parts;
    kernel({distances.values + parameter * distances.rows * view.trials, distances.first_row,
            distances.rows, exponent, view, part * batches / parts, (part + 1) * batches / parts,
            tables.data() + parameter * view.count * view.classes * view.classes},
           worker);
  });
}

void table_information(std::span<const double> tables, std::size_t classes, std::span<double> bits,
                       const Execution& execution) {
  static const std::vector<double> kWholeTerms = [] {
    std::vector<double> terms(1024);
    for (std::size_t count = 1; count < terms.size(); ++count) {
      terms[count] = static_cast<double>(count) * std::log2(static_cast<double>(count));
    }
    return terms;
  }();
  const auto term = [](double count) {
    const auto whole = static_cast<int>(count >= 0 && count < 1024 ? count : 0);
    return whole == count ? kWholeTerms[whole] : count * std::log2(count);
  };

  const std::size_t per_item = divide_up(1 << 15, classes * classes);
  parallel_for(execution.sized_for(2.0 * tables.size()), divide_up(bits.size(), per_item),
               [&](std::size_t item, Worker&) {
                 std::vector<double> column_totals(classes);
                 for (std::size_t t = item * per_item;
                      t < std::min(bits.size(), (item + 1) * per_item); ++t) {
                   std::ranges::fill(column_totals, 0);
                   double sum = 0, total = 0;
                   for (std::size_t row = 0; row < classes; ++row) {
                     double row_total = 0, row_sum = 0;
                     for (std::size_t column = 0; column < classes; ++column) {
                       const double count = tables[(t * classes + row) * classes + column];
                       row_sum += term(count);
                       row_total += count;
                       column_totals[column] += count;
                     }
                     sum += row_sum - term(row_total);
                     total += row_total;
                   }
                   for (const double column_total : column_totals) sum -= term(column_total);
                   // Rounding leaves a trace where rows and columns are independent.
                   const double information = (sum + term(total)) / total;
                   bits[t] = information > 1e-13 ? information : 0;
                 }
               });
}

}  // namespace spikebits
