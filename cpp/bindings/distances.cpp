#include <algorithm>
#include <tuple>

#include "bindings/common.hpp"
#include "kernels/distances/edit.hpp"

namespace spikebits::bindings {
namespace {

// Times, offsets, units and window, as spikebits.distances.matrix.Side holds them.
using Side = std::tuple<Array<double>, Array<std::int64_t>, std::size_t, std::pair<double, double>>;

Trains trains_of(const Side& side) {
  const Trains trains{view(std::get<0>(side)), view(std::get<1>(side)), std::get<2>(side)};
  const auto offsets = trains.offsets;
  require(trains.units > 0 && !offsets.empty() && (offsets.size() - 1) % trains.units == 0 &&
              std::ranges::is_sorted(offsets) && offsets.front() >= 0 &&
              static_cast<std::size_t>(offsets.back()) <= trains.times.size(),
          "offsets do not describe trains");
  return trains;
}

Window window_of(const Side& side) { return {std::get<3>(side).first, std::get<3>(side).second}; }

// Without `columns` the matrices are those of `rows` against itself.
template <class MakeMetric>
void compute(const Side& rows, const std::optional<Side>& columns, py::ssize_t parameters,
             Array<double>& out, const py::object& job, MakeMetric&& make_metric) {
  const Trains down = trains_of(rows), across = trains_of(columns ? *columns : rows);
  require(down.units == across.units, "both sets need the same units");
  require(static_cast<std::size_t>(out.size()) == parameters * down.trials() * across.trials(),
          "out has the wrong size");
  const auto matrices = mutable_view(out);
  run(job, [&](const Execution& execution) {
    write_matrices(*make_metric(down, across), !columns, matrices, execution);
  });
}

}  // namespace

void bind_distances(py::module_& module) {
  module.def(
      "spike_distances", [](const Side& rows, const std::optional<Side>& columns,
                            const Array<double>& q, Array<double> out, const py::object& job) {
        compute(rows, columns, q.size(), out, job, [&](const Trains& down, const Trains& across) {
          return spike_metric(down, across, view(q));
        });
      });
  module.def(
      "interval_distances", [](const Side& rows, const std::optional<Side>& columns,
                               const Array<double>& q, Array<double> out, const py::object& job) {
        compute(rows, columns, q.size(), out, job, [&](const Trains& down, const Trains& across) {
          return interval_metric(down, window_of(rows), across,
                                 window_of(columns ? *columns : rows), view(q));
        });
      });
}

}  // namespace spikebits::bindings
