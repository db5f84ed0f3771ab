// The unit of work of every metric: a block of pairs at all parameter values.
#pragma once

#include <cstddef>

namespace spikebits {

// Distances of rows [row, row + rows) to columns [column, column + columns). Parameter p of the
// tile's own pair (r, c) goes to values[(r * columns + c) * stride + p].
struct Tile {
  std::size_t row, rows, column, columns;
  // On the diagonal of a symmetric matrix only the pairs with c < r are read.
  bool triangular;
  double* values;
  std::size_t stride;
};

// Parameter arrays and Tile::stride are padded to this, so that whole vectors can be used.
constexpr std::size_t kParameterPadding = 8;

constexpr std::size_t kLargestTileSide = 32;

// Scratch slots: the tile's values, those of a part of a composite metric, then a kernel's own.
constexpr std::size_t kTileSlot = 0, kPartSlot = 1, kMetricSlot = 2;

}  // namespace spikebits
