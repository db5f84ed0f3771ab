// Run-time choice among the copies of a kernel that are compiled for each instruction set.
#pragma once

#include <string>
#include <vector>

namespace spikebits {

// The baseline is SSE2 on x86-64 and NEON on Arm.
enum class Isa { baseline, avx2, avx512 };

Isa active_isa();

// Names of the instruction sets that this CPU runs, slowest first.
std::vector<std::string> supported_isa_names();

// Throws std::invalid_argument for a name that is not supported.
void set_active_isa(const std::string& name);

}  // namespace spikebits

// The copy of `template <Isa> kernel` for the active instruction set.
#ifdef __x86_64__
#define SPIKEBITS_DISPATCH(kernel)                    \
  (active_isa() == Isa::avx512 ? &kernel<Isa::avx512> \
   : active_isa() == Isa::avx2 ? &kernel<Isa::avx2>   \
                               : &kernel<Isa::baseline>)
#else
#define SPIKEBITS_DISPATCH(kernel) (&kernel<Isa::baseline>)
#endif
