// A CUDA graph, from the driver's own functions, so that no toolkit is needed. With the CUDA
// runtime, `cudaStreamBeginCapture` and its companions do the same.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <inbounds.hpp>
#include <stdexcept>
#include <string>

namespace second {

class Graph {
 public:
  // Captures the work that `enqueue` gives to the stream, without running it.
  Graph(const inbounds::Stream& stream, const std::function<void()>& enqueue)
      : stream_(stream.handle()) {
    // The library leaves the thread without a current context, and the driver wants one.
    void* context = nullptr;
    call("cuStreamGetCtx", stream_, &context);
    call("cuCtxSetCurrent", context);

    // In this mode, any wait for the device would fail the capture.
    constexpr int kGlobalMode = 0;
    call("cuStreamBeginCapture_v2", stream_, kGlobalMode);
    void* graph = nullptr;
    try {
      enqueue();
    } catch (...) {
      if (try_call("cuStreamEndCapture", stream_, &graph) == 0) try_call("cuGraphDestroy", graph);
      throw;
    }
    call("cuStreamEndCapture", stream_, &graph);
    call("cuGraphInstantiateWithFlags", &executable_, graph, 0ull);
    call("cuGraphDestroy", graph);
  }

  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() { try_call("cuGraphExecDestroy", executable_); }

  void launch() const { call("cuGraphLaunch", executable_, stream_); }

 private:
  // Returns the driver's code. The arguments must have the types of the function's parameters.
  template <typename... Arguments>
  static int try_call(const char* name, Arguments... arguments) {
    constexpr int kNotFound = 500;
    static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    void* const function = driver ? dlsym(driver, name) : nullptr;
    return function ? reinterpret_cast<int (*)(Arguments...)>(function)(arguments...) : kNotFound;
  }

  template <typename... Arguments>
  static void call(const char* name, Arguments... arguments) {
    if (const int code = try_call(name, arguments...)) {
      throw std::runtime_error(std::string(name) + " gave CUDA error " + std::to_string(code));
    }
  }

  void* stream_;
  void* executable_ = nullptr;
};

}  // namespace second
