// `__shared__` variables and dynamic shared memory, which are this library's only thread-local
// data.
#pragma once

#include <vector>

#include "executor.h"

namespace sim {

// An upper bound: that of all variables in the kernel's file, up to the most that nvcc allows.
unsigned static_shared_bytes_of(const Kernel& kernel);

class SharedMemory {
 public:
  struct Variable {
    size_t offset, bytes;
  };

  // The calling host thread's copy of the variables in the kernel's file, which are all that it can
  // name, and its dynamic shared memory. Everything between and after them is poisoned.
  SharedMemory(const Kernel& kernel, size_t dynamic_bytes);

  void scramble() const;
  void save(std::vector<char>& copy) const;
  void restore(const std::vector<char>& copy) const;

 private:
  char* start_;
  std::vector<Variable> variables_;
};

}  // namespace sim
