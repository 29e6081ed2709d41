// The nodes of the graph under capture: only those that a test adds. tests/gpu covers real graphs.
#include <algorithm>
#include <deque>

#include "driver.h"

namespace sim {
namespace {

constexpr unsigned kKernelNode = 0, kAllocationNode = 10;

// Laid out as CUDA_MEM_ALLOC_NODE_PARAMS.
struct AllocationParams {
  int allocation_type, handle_types, location_type, device;
  char rest_of_pool_properties[72];
  void* access;
  size_t access_count;
  size_t bytes;
  void* address;
};

struct Node {
  unsigned type;
  AllocationParams allocation;
};

std::deque<Node> nodes;

}  // namespace

SIM_EXPORT void inb_sim_set_captured_allocation(int device, void* address, size_t bytes) {
  const std::lock_guard guard(driver_lock);
  nodes.clear();
  if (bytes == 0) return;
  nodes.push_back({kAllocationNode, {1, 0, 1, device, {}, nullptr, 0, bytes, address}});
  nodes.push_back({kKernelNode, {}});
}

SIM_EXPORT Result cuGraphGetNodes(void* /*graph*/, Node** list, size_t* count) {
  return driver_call([&] {
    *count = list ? std::min(*count, nodes.size()) : nodes.size();
    for (size_t i = 0; list && i < *count; ++i) list[i] = &nodes[i];
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphNodeGetType(Node* node, unsigned* type) {
  return driver_call([&] {
    *type = node->type;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphMemAllocNodeGetParams(Node* node, AllocationParams* params) {
  return driver_call([&] {
    if (node->type != kAllocationNode) return CUDA_ERROR_INVALID_VALUE;
    *params = node->allocation;
    return CUDA_SUCCESS;
  });
}

}  // namespace sim
