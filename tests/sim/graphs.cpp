// What a capture's graph reports. No node is ever recorded here; tests/gpu covers real graphs.
#include "driver.h"

namespace sim {

SIM_EXPORT Result cuGraphGetNodes(void*, void**, size_t* count) {
  return driver_call([&] {
    *count = 0;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphNodeGetType(void*, unsigned*) {
  return driver_call([] { return CUDA_ERROR_INVALID_VALUE; });
}

SIM_EXPORT Result cuGraphMemAllocNodeGetParams(void*, void*) {
  return driver_call([] { return CUDA_ERROR_INVALID_VALUE; });
}

}  // namespace sim
