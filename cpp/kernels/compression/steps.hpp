// A long serial loop that can be stopped.
#pragma once

#include <algorithm>
#include <cstddef>

#include "runtime/parallel.hpp"

namespace spikebits {

// Runs body(step) in order for every step below `count`.
template <class Body>
void for_steps(std::size_t count, Worker& worker, Body&& body) {
  constexpr std::size_t kStepsPerCheck = 1 << 16;
  for (std::size_t step = 0; step < count;) {
    if (step > 0) worker.checkpoint();
    for (const std::size_t stop = std::min(count, step + kStepsPerCheck); step < stop; ++step) {
      body(step);
    }
  }
}

}  // namespace spikebits
