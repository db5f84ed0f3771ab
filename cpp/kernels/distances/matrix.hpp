// Distance matrices of any metric, computed tile by tile.
#pragma once

#include <span>

#include "kernels/distances/tile.hpp"
#include "kernels/spikes/trains.hpp"
#include "runtime/parallel.hpp"

namespace spikebits {

constexpr std::size_t padded(std::size_t parameters) {
  return divide_up(parameters, kParameterPadding) * kParameterPadding;
}

// Calls visit(r, c, values) for each pair of the tile that is needed.
template <class Visit>
void for_each_pair(const Tile& tile, Visit&& visit) {
  for (std::size_t r = 0; r < tile.rows; ++r) {
    for (std::size_t c = 0; c < (tile.triangular ? r : tile.columns); ++c) {
      visit(r, c, tile.values + (r * tile.columns + c) * tile.stride);
    }
  }
}

// Distances from each trial of `rows` to each of `columns`, at a number of parameter values.
class Metric {
 public:
  Metric(const Trains& rows, const Trains& columns, std::size_t parameters)
      : rows(rows), columns(columns), parameters(parameters) {}
  virtual ~Metric() = default;

  // A rough figure, for choosing the size of tiles and the number of threads.
  virtual double nanoseconds_per_pair() const = 0;

  // Called once before any fill; tiles start at multiples of `side`.
  virtual void prepare(std::size_t /*side*/, const Execution&) {}

  virtual void fill(const Tile& tile, Worker& worker) const = 0;

  const Trains rows, columns;
  const std::size_t parameters;

 protected:
  double spikes_per_pair() const { return rows.spikes_per_trial() + columns.spikes_per_trial(); }
};

// Writes out[parameter][row][column]. `symmetric` says that rows and columns are the same trials.
void write_matrices(Metric& metric, bool symmetric, std::span<double> out,
                    const Execution& execution);

}  // namespace spikebits
