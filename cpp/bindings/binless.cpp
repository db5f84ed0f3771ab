#include <algorithm>

#include "bindings/common.hpp"
#include "kernels/binless/legendre.hpp"
#include "kernels/binless/neighbor_ranks.hpp"

namespace spikebits::bindings {

void bind_binless(py::module_& module) {
  module.def("legendre_sums", [](const Array<double>& times, const Array<std::int64_t>& offsets,
                                 std::size_t orders, const py::object& job) {
    const auto bounds = view(offsets);
    require(!bounds.empty() && std::ranges::is_sorted(bounds) && bounds.front() >= 0 &&
                bounds.back() <= times.size(),
            "offsets do not describe trains");
    Array<double> sums({bounds.size() - 1, orders});
    run(job, [&](const Execution& execution) {
      legendre_sums(view(times), bounds, orders, mutable_view(sums), execution);
    });
    return sums;
  });

  module.def(
      "neighbor_surprises",
      [](const Array<std::int64_t>& site_of_trial, const Array<std::int64_t>& neighbors,
         const Array<double>& distances, double tolerance, const Array<std::uint32_t>& members,
         const std::vector<std::size_t>& sizes, std::uint32_t k, const py::object& job) {
        require(neighbors.ndim() == 2 && members.ndim() == 2 && members.size() > 0,
                "neighbours and labellings must be matrices");
        Array<double> means(members.shape(0)), of_trial(site_of_trial.size());
        double chance = 0;
        run(job, [&](const Execution& execution) {
          const NeighborRanks ranks(view(site_of_trial), neighbors.shape(0), view(neighbors),
                                    view(distances), tolerance);
          ranks.surprises(view(members), sizes, k, mutable_view(means), mutable_view(of_trial),
                          execution);
          chance = ranks.chance(sizes);
        });
        return py::make_tuple(means, of_trial, chance);
      });
}

}  // namespace spikebits::bindings
