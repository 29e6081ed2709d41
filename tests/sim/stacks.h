// The stacks of a launch's threads, which are kept for the life of the process.
#pragma once

#include <cstddef>

namespace sim {

// Returns the top of a stack.
char* prepare_stack(size_t index);
// For a thread that ends without returning, whose frames would leave their red zones behind.
void abandon_stack(size_t index);
// Since it was prepared.
bool stack_overflowed(size_t index);

}  // namespace sim
