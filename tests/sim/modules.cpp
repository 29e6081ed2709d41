// Modules and launches. An image's code is ignored: kernels are found by name among those linked
// in.
#include <algorithm>
#include <cstring>
#include <list>
#include <map>
#include <string>
#include <vector>

#include "arena.h"
#include "driver.h"
#include "executor.h"
#include "shared_memory.h"

namespace sim {

struct Function {
  const Kernel* kernel;
  Context* context;
  unsigned static_shared_bytes = static_shared_bytes_of(*kernel);
  unsigned max_dynamic_shared_bytes = kSharedBytesWithoutOptIn - static_shared_bytes;
};

struct Module {
  Context* context;
  std::map<const Kernel*, Function> functions = {};
};

namespace {

constexpr uint32_t kFatbinMagic = 0xBA55ED50;
constexpr unsigned kMaxBlocks = INT32_MAX;
constexpr size_t kMaxParameterBytes = 4096;

enum FunctionAttribute {
  kMaxThreads = 0,
  kStaticSharedBytes = 1,
  kPtxVersion = 5,
  kBinaryVersion = 6,
  kMaxDynamicSharedBytes = 8,
};

std::list<Module> modules;
uint64_t module_loads, launches;
unsigned last_resident_blocks;

// A function, because kernels register during static initialisation.
std::map<std::string, Kernel>& kernels() {
  static std::map<std::string, Kernel> by_name;
  return by_name;
}

Result check_module(const Module* handle) {
  for (const Module& module : modules) {
    if (&module == handle) return CUDA_SUCCESS;
  }
  return CUDA_ERROR_INVALID_HANDLE;
}

void check_function(const Function* handle) {
  for (const Module& module : modules) {
    for (const auto& [kernel, function] : module.functions) {
      if (&function == handle) return;
    }
  }
  fail("%p is not a function of a loaded module", static_cast<const void*>(handle));
}

struct Extent {
  unsigned x, y, z;

  bool is_empty() const { return x == 0 || y == 0 || z == 0; }
  bool is_linear() const { return y == 1 && z == 1; }
};

// How many blocks one multiprocessor is sure to hold. The compiler leaves registers for as many as
// the kernel asks, and perhaps for no more.
unsigned resident_blocks(const Function& function, unsigned threads, unsigned dynamic_bytes) {
  const unsigned bytes =
      function.static_shared_bytes + dynamic_bytes + profile.reserved_shared_bytes();
  return std::min({function.kernel->min_blocks, profile.resident_blocks,
                   profile.resident_threads / threads,
                   profile.resident_shared_bytes / std::max(bytes, 1u)});
}

Result launch(const Function* function, Extent blocks, Extent threads, unsigned shared_bytes,
              Stream* handle, void** arguments) {
  Context* context;
  Stream* stream;
  SIM_TRY(current_context(context));
  SIM_TRY(find_stream(handle, stream));
  check_function(function);
  const Kernel& kernel = *function->kernel;
  if (function->context != context) fail("kernel %s is not of the current context", kernel.name);
  if (context_of(*stream) != context) {
    fail("the stream for kernel %s is not of the current context", kernel.name);
  }

  if (blocks.is_empty() || threads.is_empty() || blocks.x > kMaxBlocks ||
      threads.x > kMaxThreadsPerBlock || shared_bytes > function->max_dynamic_shared_bytes ||
      threads.x > kernel.max_threads || kernel.parameter_bytes > kMaxParameterBytes || !arguments) {
    return CUDA_ERROR_INVALID_VALUE;
  }
  if (!blocks.is_linear() || !threads.is_linear()) {
    fail("only one-dimensional launches are simulated");
  }
  const unsigned resident = resident_blocks(*function, threads.x, shared_bytes);
  const unsigned room = profile.multiprocessors[context->device] * resident;

  ++launches;
  last_resident_blocks = resident;
  const char* argument = static_cast<const char*>(arguments[0]);
  enqueue(*stream,
          [&kernel, device = context->device, grid = Grid{blocks.x, threads.x, shared_bytes, room},
           parameters = std::vector<char>(argument, argument + kernel.parameter_bytes)] {
            const Arena::Window window(Arena::of_device(device));
            run_kernel(kernel, grid, parameters.data());
          });
  return CUDA_SUCCESS;
}

}  // namespace

bool register_kernel(const Kernel& kernel) {
  if (!kernels().emplace(kernel.name, kernel).second) fail("two kernels are named %s", kernel.name);
  return true;
}

size_t live_modules() { return modules.size(); }

uint64_t module_load_count() { return module_loads; }

uint64_t launch_count() { return launches; }

unsigned resident_blocks_of_last_launch() { return last_resident_blocks; }

void unload_modules(const Context& context) {
  modules.remove_if([&](const Module& module) { return module.context == &context; });
}

SIM_EXPORT Result cuModuleLoadData(Module** module, const void* image) {
  return driver_call([&] {
    Context* context;
    SIM_TRY(current_context(context));
    SIM_TRY(check_no_capture_forbids());
    if (!image) return CUDA_ERROR_INVALID_VALUE;
    if (memcmp(image, &kFatbinMagic, sizeof kFatbinMagic) != 0) return CUDA_ERROR_INVALID_IMAGE;
    ++module_loads;
    *module = &modules.emplace_back(Module{context});
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuModuleUnload(Module* module) {
  return driver_call([&] {
    SIM_TRY(check_module(module));
    modules.remove_if([&](const Module& each) { return &each == module; });
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
  return driver_call([&] {
    SIM_TRY(check_module(module));
    const auto found = kernels().find(name);
    if (found == kernels().end()) return CUDA_ERROR_NOT_FOUND;
    const Kernel* kernel = &found->second;
    *function = &module->functions.emplace(kernel, Function{kernel, module->context}).first->second;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuFuncGetAttribute(int* value, int attribute, Function* function) {
  return driver_call([&] {
    check_function(function);
    switch (attribute) {
      case kStaticSharedBytes:
        *value = function->static_shared_bytes;
        break;
      case kMaxDynamicSharedBytes:
        *value = function->max_dynamic_shared_bytes;
        break;
      case kMaxThreads:
        *value = function->kernel->max_threads;
        break;
      case kPtxVersion:
      case kBinaryVersion:
        *value = profile.arch;
        break;
      default:
        fail("function attribute %d is not simulated", attribute);
    }
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuFuncSetAttribute(Function* function, int attribute, int value) {
  return driver_call([&] {
    check_function(function);
    if (attribute != kMaxDynamicSharedBytes)
      fail("function attribute %d is not simulated", attribute);
    if (value < 0 || value + function->static_shared_bytes > profile.opt_in_shared_bytes) {
      return CUDA_ERROR_INVALID_VALUE;
    }
    function->max_dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuLaunchKernel(Function* function, unsigned blocks_x, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, Stream* stream,
                                 void** arguments, void** extra) {
  return driver_call([&] {
    if (extra) fail("the `extra` argument of cuLaunchKernel is not simulated");
    return launch(function, {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z},
                  shared_bytes, stream, arguments);
  });
}

}  // namespace sim
