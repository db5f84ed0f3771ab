// The information in confusion matrices.
#pragma once

#include <span>

#include "runtime/parallel.hpp"

namespace spikebits {

// Plug-in information, in bits, of each classes x classes table.
//
// Leaving a trial out tips a tie against its own class. Where responses take few values, a class
// can so avoid itself on every trial, which reads as information. With `limit_avoidance`, a class
// is assigned to itself at no less than the other classes' rate minus two standard errors.
void table_information(std::span<const double> tables, std::size_t classes, bool limit_avoidance,
                       std::span<double> bits, const Execution& execution);

}  // namespace spikebits
