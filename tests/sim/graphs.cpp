// Graphs. One is the work that a single stream was given during a capture, and must not allocate or
// free. The nodes of a capture are only those that a test adds. tests/gpu covers real graphs.
#include <algorithm>
#include <deque>

#include "driver.h"

namespace sim {
namespace {

constexpr unsigned kKernelNode = 0, kAllocationNode = 10;
constexpr unsigned kGlobalCapture = 0;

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

// Both a graph and its executable form.
using Graph = std::vector<std::function<void()>>;

}  // namespace

SIM_EXPORT Result cuStreamBeginCapture_v2(Stream* handle, unsigned mode) {
  return driver_call([&] {
    if (mode != kGlobalCapture) fail("capture mode %u is not simulated", mode);
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    // Earlier work must not become part of the graph.
    synchronize(*stream);
    begin_capture(*stream);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuStreamEndCapture(Stream* handle, Graph** graph) {
  return driver_call([&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    Graph work = take_queued(*stream);
    if (!end_capture(*stream)) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    *graph = new Graph(std::move(work));
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, uint64_t flags) {
  return driver_call([&] {
    if (flags != 0) fail("a graph's flags are not simulated");
    Context* context;
    SIM_TRY(current_context(context));
    *executable = new Graph(*graph);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphLaunch(Graph* executable, Stream* handle) {
  return driver_call([&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    for (const auto& work : *executable) enqueue(*stream, work);
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphDestroy(Graph* graph) {
  return cleanup_call([&] {
    delete graph;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuGraphExecDestroy(Graph* executable) { return cuGraphDestroy(executable); }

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
