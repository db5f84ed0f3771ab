// The inner product of two symmetric matrices, with the points of one put in other orders.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/parallel.hpp"

namespace spikebits {

// For each row p of `orders`, the sum over i < j of triangle(i, j) * square(p[i], p[j]).
// `triangle` holds the entries above the diagonal, row by row. Throws std::invalid_argument
// unless every row of `orders` is a permutation of the numbers below `points`.
void permuted_products(std::span<const double> triangle, std::span<const double> square,
                       std::size_t points, std::span<const std::uint16_t> orders,
                       std::span<double> products, const Execution& execution);

}  // namespace spikebits
