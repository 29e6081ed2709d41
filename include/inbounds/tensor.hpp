// Errors, views, and the memory and streams that C++ callers own. Include <inbounds.hpp>.
#pragma once

#if __cplusplus < 201703L
#error "inbounds.hpp needs C++17; inbounds.h does not"
#endif

#include <inbounds.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace inbounds {

// A refused or failed call. `what()` is the library's message.
class Error : public std::runtime_error {
 public:
  Error(inb_status status, const std::string& message) : runtime_error(message), status_(status) {}

  inb_status status() const noexcept { return status_; }

 private:
  inb_status status_;
};

inline void check(inb_status status) {
  if (status != INB_OK) throw Error(status, inb_last_error());
}

// Stands for the CPU where a device's number is expected.
inline constexpr int kHost = -1;

template <typename T>
constexpr inb_dtype dtype_of() {
  using Plain = std::remove_cv_t<T>;
  constexpr bool is_signed = std::is_signed_v<Plain>;
  if constexpr (std::is_same_v<Plain, float>) {
    return INB_F32;
  } else if constexpr (std::is_same_v<Plain, double>) {
    return INB_F64;
  } else {
    static_assert(std::is_integral_v<Plain> && sizeof(T) <= 8, "no such dtype");
    if (sizeof(T) == 1) return is_signed ? INB_I8 : INB_U8;
    if (sizeof(T) == 2) return is_signed ? INB_I16 : INB_U16;
    if (sizeof(T) == 4) return is_signed ? INB_I32 : INB_U32;
    return is_signed ? INB_I64 : INB_U64;
  }
}

constexpr std::size_t size_of(inb_dtype dtype) {
  if (dtype == INB_U8 || dtype == INB_I8 || dtype == INB_BOOL) return 1;
  if (dtype == INB_I32 || dtype == INB_U32 || dtype == INB_F32) return 4;
  return dtype == INB_I64 || dtype == INB_U64 || dtype == INB_F64 ? 8 : 2;
}

// A length or a stride for each axis: `{2, 3}`, or any container of integers.
class Axes {
 public:
  Axes() = default;
  Axes(std::initializer_list<std::int64_t> values) : Axes(values.begin(), values.end()) {}

  template <typename Container, typename = decltype(std::declval<const Container&>().begin())>
  Axes(const Container& values) : Axes(values.begin(), values.end()) {}

  int size() const { return size_; }
  const std::int64_t* begin() const { return values_; }
  const std::int64_t* end() const { return values_ + size_; }

 private:
  friend class View;

  template <typename Iterator>
  Axes(Iterator first, Iterator last) {
    for (; first != last; ++first) {
      if (size_ == INB_MAX_RANK) throw Error(INB_ERROR_SHAPE, "a tensor has at most 8 axes");
      values_[size_++] = *first;
    }
  }

  std::int64_t values_[INB_MAX_RANK] = {};
  int size_ = 0;
};

// An `inb_tensor`: a view of memory that something else owns. `{}` is a tensor that is left out.
// A view knows the bounds of what it was made from, and operators refuse one that leaves them.
class View {
 public:
  View() = default;
  View(const inb_tensor& tensor) : tensor_(tensor) {}

  // Packed, and bounded by its shape.
  View(const void* data, inb_dtype dtype, inb_memory memory, const Axes& shape) {
    void* start = const_cast<void*>(data);
    check(inb_tensor_packed(start, dtype, memory, shape.size(), shape.begin(), &tensor_));
    *this = within(data, bytes());
  }

  // Packed, and bounded by the vector, which must outlive it.
  template <typename T>
  View(const std::vector<T>& values, const Axes& shape)
      : View(View(values.data(), dtype_of<T>(), INB_HOST, shape)
                 .within(values.data(), values.size() * sizeof(T))) {}

  template <typename T>
  View(const std::vector<T>& values) : View(values, {static_cast<std::int64_t>(values.size())}) {}

  template <typename T>
  static View on_host(const T* data, const Axes& shape) {
    return {data, dtype_of<T>(), INB_HOST, shape};
  }

  template <typename T>
  static View on_device(const T* data, const Axes& shape) {
    return {data, dtype_of<T>(), INB_DEVICE, shape};
  }

  static View from_dlpack(const void* dl_tensor) {
    inb_tensor tensor;
    check(inb_tensor_from_dlpack(dl_tensor, &tensor));
    return tensor;
  }

  // With other strides, in elements. It keeps its bounds.
  View strided(const Axes& strides) const {
    if (strides.size() != rank()) throw Error(INB_ERROR_SHAPE, "each axis needs one stride");
    View view = *this;
    std::copy(strides.begin(), strides.end(), view.tensor_.strides);
    return view;
  }

  // With other bounds: the buffer that it lies in.
  View within(const void* storage, std::size_t storage_bytes) const {
    View view = *this;
    view.tensor_.storage = storage, view.tensor_.storage_bytes = storage_bytes;
    return view;
  }

  // Positions `begin` up to `end` of an axis.
  View slice(int axis, std::int64_t begin, std::int64_t end) const {
    if (begin < 0 || end < begin || end > shape(axis)) {
      throw Error(INB_ERROR_OUT_OF_BOUNDS, "the slice " + std::to_string(begin) + ".." +
                                               std::to_string(end) + " leaves an axis of length " +
                                               std::to_string(shape(axis)));
    }
    View view = *this;
    // Unsigned, since the strides are not checked until an operator sees them.
    const auto offset = static_cast<std::uintptr_t>(begin) * stride(axis) * size_of(dtype());
    view.tensor_.data = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(data()) + offset);
    view.tensor_.shape[axis] = end - begin;
    return view;
  }

  // One position of an axis, without that axis.
  View select(int axis, std::int64_t index) const {
    View view = slice(axis, index, std::min(index, shape(axis)) + 1);
    for (int k = axis; k + 1 < rank(); ++k) view = view.transposed(k, k + 1);
    view.tensor_.rank -= 1;
    return view;
  }

  View transposed(int axis, int other) const {
    View view = *this;
    std::swap(view.tensor_.shape[checked(axis)], view.tensor_.shape[checked(other)]);
    std::swap(view.tensor_.strides[axis], view.tensor_.strides[other]);
    return view;
  }

  explicit operator bool() const { return tensor_.memory != 0; }
  // Null for a tensor that is left out.
  const inb_tensor* get() const { return *this ? &tensor_ : nullptr; }
  void* data() const { return tensor_.data; }
  inb_dtype dtype() const { return tensor_.dtype; }
  inb_memory memory() const { return tensor_.memory; }
  int rank() const { return std::clamp(tensor_.rank, 0, INB_MAX_RANK); }
  Axes shape() const { return Axes(tensor_.shape, tensor_.shape + rank()); }
  std::int64_t shape(int axis) const { return tensor_.shape[checked(axis)]; }
  std::int64_t stride(int axis) const { return tensor_.strides[checked(axis)]; }

  // Of a packed copy.
  std::size_t bytes() const {
    std::size_t total = size_of(dtype());
    for (const std::int64_t length : shape()) total *= length;
    return total;
  }

 private:
  int checked(int axis) const {
    if (0 <= axis && axis < rank()) return axis;
    throw Error(INB_ERROR_SHAPE,
                "axis is " + std::to_string(axis) + ", but the rank is " + std::to_string(rank()));
  }

  inb_tensor tensor_ = {};
};

// A stream that keeps order with the default one, so that a `Tensor` can be destroyed while work
// on it is queued.
class Stream {
 public:
  explicit Stream(int device = 0) : device_(device) {
    void* handle = nullptr;
    check(inb_stream_create_blocking(device, &handle));
    handle_.reset(handle);
  }

  // A `cudaStream_t`.
  void* handle() const { return handle_.get(); }
  int device() const { return device_; }
  void wait() const { check(inb_stream_wait(device_, handle())); }

  bool is_idle() const {
    std::int32_t is_idle = 0;
    check(inb_stream_is_idle(device_, handle(), &is_idle));
    return is_idle;
  }

 private:
  struct Destroy {
    void operator()(void* handle) const { inb_stream_destroy(handle); }
  };

  int device_;
  std::unique_ptr<void, Destroy> handle_;
};

// Packed memory of its own, not initialised. Copies share it. Device memory is freed after the work
// queued on the default stream and on any `Stream`; wait for a non-blocking stream yourself.
class Tensor : public View {
 public:
  Tensor() = default;
  // A move is a copy too, since it would leave a view of memory that it no longer holds.
  Tensor(const Tensor&) = default;
  Tensor& operator=(const Tensor&) = default;

  Tensor(inb_dtype dtype, const Axes& shape, int device = kHost) {
    const inb_memory memory = device == kHost ? INB_HOST : INB_DEVICE;
    // Any address will do to have the shape checked.
    const std::size_t bytes = View(this, dtype, memory, shape).bytes();
    if (device == kHost) {
      memory_.reset(std::malloc(bytes), [](void* data) { std::free(data); });
      if (!memory_ && bytes > 0) throw std::bad_alloc();
    } else {
      void* allocated = nullptr;
      check(inb_allocate(device, bytes, &allocated));
      memory_.reset(allocated, [](void* data) { inb_free(data, nullptr); });
    }
    View::operator=(View(memory_.get(), dtype, memory, shape));
  }

 private:
  std::shared_ptr<void> memory_;
};

// How an operator runs: `inb_call`. The default is the default stream, with scratch from the pool.
struct Call {
  Call() = default;
  Call(const Stream& owned) : stream(owned.handle()) {}
  // From a `cudaStream_t`.
  explicit Call(void* handle) : stream(handle) {}

  void* stream = nullptr;
  std::uint32_t flags = 0;
  void* workspace = nullptr;
  std::size_t workspace_bytes = 0;
  View warnings;
  inb_output_allocator allocate_outputs = nullptr;
  void* allocator_context = nullptr;
  std::size_t threads = 1;
  inb_stop_check should_stop = nullptr;
  void* stop_context = nullptr;
};

}  // namespace inbounds
