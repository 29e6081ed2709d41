// How the operators of inbounds.hpp call the C functions.
#pragma once

#include <array>
#include <inbounds/tensor.hpp>

namespace inbounds {

// The number of clusters or voxels, and of members.
using Counts = std::array<std::int64_t, 2>;

// What a query reports. A field that does not apply to the operator is 0.
struct Needs {
  // The rows of each output whose length depends on the data, other than `offsets`.
  std::int64_t capacity = 0;
  std::int64_t offsets_capacity = 0;
  std::size_t workspace_bytes = 0;
};

namespace detail {

// Lends a struct to a C function until the end of the full expression.
template <typename Struct>
struct Sized {
  explicit Sized(const Struct& given) : value(given) { value.size = sizeof value; }
  operator const Struct*() const { return &value; }

  Struct value;
};

inline Sized<inb_call> lend(const Call& call) {
  return Sized<inb_call>({0, call.flags, call.stream, call.workspace, call.workspace_bytes,
                          call.warnings.get(), call.allocate_outputs, call.allocator_context,
                          call.threads, call.should_stop, call.stop_context});
}

// Likewise for an array of descriptors.
struct Descriptors {
  operator const inb_tensor*() const { return tensors.data(); }

  std::vector<inb_tensor> tensors;
};

inline Descriptors lend(const std::vector<View>& views) {
  Descriptors lent;
  for (const View& view : views) lent.tensors.push_back(view ? *view.get() : inb_tensor{});
  return lent;
}

inline std::int32_t length_of(const std::vector<View>& views) {
  return static_cast<std::int32_t>(std::min<std::size_t>(views.size(), INT32_MAX));
}

template <typename Argument>
auto lend(const Argument& argument) {
  if constexpr (std::is_base_of_v<View, Argument>) {
    return argument.get();
  } else if constexpr (std::is_pointer_v<Argument>) {
    return argument;
  } else {
    return Sized<Argument>(argument);
  }
}

template <typename Function, typename... Arguments>
void run(Function function, const Arguments&... arguments) {
  check(function(lend(arguments)...));
}

template <int kCounts, typename Function, typename... Arguments>
Counts count(Function function, const Call& call, const Arguments&... arguments) {
  Counts counts = {};
  run(function, arguments..., View::on_host(counts.data(), {kCounts}), call);
  return counts;
}

template <int kCapacities, typename Function, typename... Arguments>
Needs query(Function function, const Arguments&... arguments) {
  Needs needs;
  if constexpr (kCapacities == 0) {
    run(function, arguments..., &needs.workspace_bytes);
  } else if constexpr (kCapacities == 1) {
    run(function, arguments..., &needs.capacity, &needs.workspace_bytes);
  } else {
    run(function, arguments..., &needs.capacity, &needs.offsets_capacity, &needs.workspace_bytes);
  }
  return needs;
}

}  // namespace detail

}  // namespace inbounds
