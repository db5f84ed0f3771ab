#include "bindings/common.hpp"
#include "kernels/geometry/permuted_products.hpp"

namespace spikebits::bindings {

void bind_geometry(py::module_& module) {
  module.def("permuted_products", [](const Array<double>& triangle, const Array<double>& square,
                                     const Array<std::uint16_t>& orders, const py::object& job) {
    require(square.ndim() == 2 && square.shape(0) == square.shape(1) && square.size() > 0,
            "square must be points x points");
    const py::ssize_t points = square.shape(0);
    require(triangle.size() == points * (points - 1) / 2, "triangle has the wrong size");
    require(orders.ndim() == 2 && orders.shape(1) == points, "orders must be count x points");
    Array<double> products(orders.shape(0));
    const auto out = mutable_view(products);
    run(job, [&](const Execution& execution) {
      permuted_products(view(triangle), view(square), static_cast<std::size_t>(points),
                        view(orders), out, execution);
    });
    return products;
  });
}

}  // namespace spikebits::bindings
