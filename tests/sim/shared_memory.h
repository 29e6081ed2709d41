// `__shared__` variables, which are this library's only thread-local ones.
#pragma once

#include <vector>

namespace sim {

class SharedMemory {
 public:
  // The calling host thread's copy, with everything between the variables poisoned.
  SharedMemory();

  void scramble() const;
  void save(std::vector<char>& copy) const;
  void restore(const std::vector<char>& copy) const;

 private:
  char* start_;
};

}  // namespace sim
