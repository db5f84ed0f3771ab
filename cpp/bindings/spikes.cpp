#include "bindings/common.hpp"
#include "kernels/spikes/trains.hpp"

namespace spikebits::bindings {

void bind_spikes(py::module_& module) {
  module.def("group_spikes", [](const Array<double>& times, const Array<std::int64_t>& trains,
                                py::ssize_t count, const py::object& job) {
    require(times.size() == trains.size() && count >= 0, "each spike needs one train");
    Array<double> sorted(times.size());
    Array<std::int64_t> offsets(count + 1);
    run(job, [&](const Execution& execution) {
      group_spikes(view(times), view(trains), mutable_view(sorted), mutable_view(offsets),
                   execution);
    });
    return py::make_tuple(sorted, offsets);
  });
}

}  // namespace spikebits::bindings
