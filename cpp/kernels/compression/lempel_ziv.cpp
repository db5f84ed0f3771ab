#include "kernels/compression/lempel_ziv.hpp"

#include <algorithm>

#include "kernels/compression/steps.hpp"
#include "kernels/compression/suffix_array.hpp"

namespace spikebits {
namespace {

// Of the suffixes that start earlier, the nearest on each side in lexical order, or -1. One of
// the two is the longest earlier match.
struct Neighbours {
  std::int32_t below = -1, above = -1;
};

std::vector<Neighbours> earlier_neighbours(const std::vector<std::int32_t>& order, Worker& worker) {
  std::vector<Neighbours> neighbours(order.size());
  std::int32_t top = -1;  // Of a stack that is linked through `below`.
  for_steps(order.size(), worker, [&](std::size_t rank) {
    const std::int32_t start = order[rank];
    for (; top > start; top = neighbours[top].below) neighbours[top].above = start;
    neighbours[start].below = top;
    top = start;
  });
  return neighbours;
}

}  // namespace

std::vector<std::int32_t> phrase_ends(std::span<const std::int32_t> text, std::int32_t alphabet,
                                      const Execution& execution) {
  std::vector<std::int32_t> ends;
  parallel_for(execution.sized_for(0), 1, [&](std::size_t, Worker& worker) {
    const auto neighbours = earlier_neighbours(suffix_array(text, alphabet, worker), worker);
    for (auto start = text.begin(); start != text.end();) {
      const auto match_end = [&](std::int32_t earlier) {
        return earlier < 0 ? start : std::mismatch(start, text.end(), text.begin() + earlier).first;
      };
      const auto [below, above] = neighbours[start - text.begin()];
      start = std::max(match_end(below), match_end(above));
      if (start != text.end()) ++start;
      ends.push_back(start - text.begin());
      if (ends.size() % 4096 == 0) worker.checkpoint();
    }
  });
  return ends;
}

}  // namespace spikebits
