#include "kernels/distances/matrix.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace spikebits {
namespace {

constexpr std::size_t kTileBytes = 256 << 10;
constexpr std::size_t kTilesPerThread = 8;

// As large as the cache holds, but small enough to give every thread several tiles.
std::size_t tile_side(std::size_t pairs, std::size_t stride, int threads) {
  const std::size_t tiles = threads == 1 ? 1 : kTilesPerThread * static_cast<std::size_t>(threads);
  std::size_t side = 32;
  while (side > 1 &&
         (side * side * stride * sizeof(double) > kTileBytes || side * side * tiles > 2 * pairs)) {
    side /= 2;
  }
  return side;
}

std::vector<std::size_t> order_within_tiles(const Trains& trains, std::size_t side) {
  std::vector<std::size_t> order(trains.trials());
  for (std::size_t first = 0; first < order.size(); first += side) {
    const auto tile = std::span(order).subspan(first, std::min(side, order.size() - first));
    std::iota(tile.begin(), tile.end(), 0);
    std::sort(tile.begin(), tile.end(), [&](std::size_t a, std::size_t b) {
      return trains.response(first + a).size() < trains.response(first + b).size();
    });
  }
  return order;
}

void mirror_lower_triangle(const Tile& tile) {
  const auto pair = [&](std::size_t r, std::size_t c) {
    return tile.values + (r * tile.columns + c) * tile.stride;
  };
  for (std::size_t r = 0; r < tile.rows; ++r) {
    std::fill_n(pair(r, r), tile.stride, 0.0);
    for (std::size_t c = 0; c < r; ++c) std::copy_n(pair(r, c), tile.stride, pair(c, r));
  }
}

void copy_block(const double* source, std::size_t row_step, std::size_t column_step,
                std::size_t rows, std::size_t columns, double* target, std::size_t width) {
  for (std::size_t r = 0; r < rows; ++r) {
    for (std::size_t c = 0; c < columns; ++c) {
      target[r * width + c] = source[r * row_step + c * column_step];
    }
  }
}

}  // namespace

void write_matrices(const Metric& metric, bool symmetric, std::span<double> out,
                    const Execution& execution) {
  const std::size_t height = metric.rows.trials(), width = metric.columns.trials();
  const std::size_t stride = divide_up(metric.parameters, kParameterPadding) * kParameterPadding;
  const std::size_t side = tile_side(height * width / (1 + symmetric), stride, execution.threads);
  const std::vector<std::size_t> order = order_within_tiles(metric.columns, side);
  const std::size_t down = divide_up(height, side), across = divide_up(width, side);
  const std::size_t tiles = symmetric ? down * (down + 1) / 2 : down * across;

  parallel_for(execution, tiles, [&](std::size_t item, Worker& worker) {
    const std::size_t band =
        symmetric ? static_cast<std::size_t>((std::sqrt(8.0 * item + 1) - 1) / 2) : item / across;
    const std::size_t row = band * side;
    const std::size_t column = (item - (symmetric ? band * (band + 1) / 2 : band * across)) * side;
    const Tile tile{row,
                    std::min(side, height - row),
                    column,
                    std::min(side, width - column),
                    symmetric && row == column,
                    static_cast<double*>(worker.scratch(0, side * side * stride * sizeof(double))),
                    stride,
                    order.data() + column};
    metric.fill(tile, worker);
    if (tile.triangular) mirror_lower_triangle(tile);

    const std::size_t row_step = tile.columns * stride;
    for (std::size_t p = 0; p < metric.parameters; ++p) {
      double* matrix = out.data() + p * height * width;
      copy_block(tile.values + p, row_step, stride, tile.rows, tile.columns,
                 matrix + row * width + column, width);
      if (symmetric && !tile.triangular) {
        copy_block(tile.values + p, stride, row_step, tile.columns, tile.rows,
                   matrix + column * width + row, width);
      }
    }
  });
}

}  // namespace spikebits
