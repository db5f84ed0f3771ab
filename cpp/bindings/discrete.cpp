#include <algorithm>

#include "bindings/common.hpp"
#include "kernels/discrete/class_histograms.hpp"
#include "kernels/discrete/ward.hpp"

namespace spikebits::bindings {

void bind_discrete(py::module_& module) {
  module.def("class_histograms", [](const Array<std::int64_t>& symbols,
                                    const Array<std::uint32_t>& members,
                                    const std::vector<std::size_t>& sizes, const py::object& job) {
    std::vector<Frequency> found;
    run(job, [&](const Execution& execution) {
      found = class_histograms(view(symbols), view(members), sizes, execution);
    });
    Array<std::int64_t> columns({std::size_t{3}, found.size()});
    auto cell = columns.mutable_unchecked<2>();
    for (std::size_t i = 0; i < found.size(); ++i) {
      cell(0, i) = found[i].owner, cell(1, i) = found[i].count, cell(2, i) = found[i].multiplicity;
    }
    return columns;
  });

  module.def("ward_clusters", [](const Array<double>& points, const Array<double>& weights,
                                 std::size_t clusters, const py::object& job) {
    require(points.ndim() == 2 && points.size() > 0 && points.shape(0) == weights.size(),
            "each point needs one weight");
    Array<std::int64_t> groups(weights.size());
    run(job, [&](const Execution& execution) {
      ward_clusters(view(points), view(weights), clusters, mutable_view(groups), execution);
    });
    return groups;
  });
}

}  // namespace spikebits::bindings
