// Distance matrices of any metric, computed tile by tile.
#pragma once

#include <span>

#include "kernels/distances/tile.hpp"
#include "kernels/spikes/trains.hpp"
#include "runtime/parallel.hpp"

namespace spikebits {

// Distances from each trial of `rows` to each of `columns`, at a number of parameter values.
class Metric {
 public:
  Metric(const Trains& rows, const Trains& columns, std::size_t parameters)
      : rows(rows), columns(columns), parameters(parameters) {}
  virtual ~Metric() = default;

  virtual void fill(const Tile& tile, Worker& worker) const = 0;

  const Trains rows, columns;
  const std::size_t parameters;
};

// Writes out[parameter][row][column]. `symmetric` says that rows and columns are the same trials.
void write_matrices(const Metric& metric, bool symmetric, std::span<double> out,
                    const Execution& execution);

}  // namespace spikebits
