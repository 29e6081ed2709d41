// `__shared__` variables, which are this library's only thread-local ones.
#pragma once

#include <vector>

#include "executor.h"

namespace sim {

class SharedMemory {
 public:
  struct Variable {
    size_t offset, bytes;
  };

  // The calling host thread's copy of the variables in the kernel's file, which are all that it can
  // name. Everything between variables is poisoned.
  explicit SharedMemory(const Kernel& kernel);

  void scramble() const;
  void save(std::vector<char>& copy) const;
  void restore(const std::vector<char>& copy) const;

 private:
  char* start_;
  const std::vector<Variable>& variables_;
};

}  // namespace sim
