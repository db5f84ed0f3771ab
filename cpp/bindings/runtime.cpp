#include "bindings/common.hpp"
#include "runtime/isa.hpp"

namespace spikebits::bindings {

void bind_runtime(py::module_& module) {
  prepare_for_fork();
  module.def("instruction_sets", &supported_isa_names);
  module.def("instruction_set",
             [] { return supported_isa_names()[static_cast<std::size_t>(active_isa())]; });
  module.def("set_instruction_set", &set_active_isa);
  module.def("default_threads", &default_threads);
  module.def("has_openmp", &has_openmp);
}

}  // namespace spikebits::bindings
