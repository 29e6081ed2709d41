# A simulated libcuda that runs the real kernels on the CPU, under sanitizers.
# From the repository root: make -f tests/sim/sim.mk -j2 build/sim/libcuda.so.1

SIM_LIBRARY := build/sim/libcuda.so.1

# Kernels use the simulator's own memory, so ASan need not spend time on the history of the heap.
LEAN_HEAP := malloc_context_size=0:quarantine_size_mb=8:allocator_release_to_os_interval_ms=-1
# The environment of a process that loads the simulator. ASan must be loaded first, and needs
# libstdc++ by then to intercept exceptions. Its fake stacks cannot follow fibers.
SIM_ENV = LD_LIBRARY_PATH=$(abspath build/sim) \
  LD_PRELOAD=$(shell $(CXX) -print-file-name=libasan.so):$(shell $(CXX) -print-file-name=libstdc++.so) \
  ASAN_OPTIONS=detect_leaks=0:detect_stack_use_after_return=0:intercept_tls_get_addr=0:allocator_may_return_null=1:abort_on_error=1:$(LEAN_HEAP) \
  UBSAN_OPTIONS=print_stacktrace=1:abort_on_error=1

# TLS descriptors make `__shared__` accesses cheap. They are already the default on Arm.
SIM_FLAGS := -std=c++17 -g1 -fPIC -fvisibility=hidden -MMD -MP \
  $(if $(filter x86_64,$(shell uname -m)),-mtls-dialect=gnu2)
SIM_SANITIZERS := -fsanitize=address,undefined,bounds-strict,float-cast-overflow \
  -fno-sanitize-recover=all
# Each .cu file is a program of its own on a GPU, so inline definitions must not merge across
# files: -fwhole-program separates the functions, and objcopy their __shared__ variables.
# stacks.cpp relies on the limit to a frame.
SIM_KERNEL_FLAGS := -x c++ -include tests/sim/ptx_on_host.h -Ikernels -O1 -fwhole-program \
  -fno-gnu-unique -ffp-contract=off -fno-strict-aliasing -Werror=stack-usage=8192 $(SIM_SANITIZERS)

SIM_SOURCES := $(wildcard kernels/*/*.cu tests/gpu/rig/*.cu tests/sim/*.cpp tests/sim/*.cu)
SIM_OBJECTS := $(SIM_SOURCES:%=build/sim/%.o)

$(SIM_LIBRARY): $(SIM_OBJECTS)
	$(CXX) -shared -Wl,-soname,libcuda.so.1 -Wl,-z,defs $(SIM_SANITIZERS) $^ -lboost_context -o $@

build/sim/%.cu.o: %.cu tests/sim/sim.mk
	@mkdir -p $(@D)
	$(CXX) $(SIM_FLAGS) $(SIM_KERNEL_FLAGS) -c $< -o $@
	objcopy --remove-section=.group --localize-hidden $@

build/sim/%.cpp.o: %.cpp tests/sim/sim.mk
	@mkdir -p $(@D)
	$(CXX) $(SIM_FLAGS) -O2 -Wall -Wextra -c $< -o $@

-include $(SIM_OBJECTS:.o=.d)
