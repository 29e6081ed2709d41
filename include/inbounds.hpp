// inbounds for C++17: the functions of inbounds.h, which documents their shapes and results.
//
// - Arguments keep their order. A failure throws `inbounds::Error`, and `{}` leaves a tensor out.
// - Start options as `inb_nms_options options{};`. Their `size` is filled in, and so is the
//   length of a list of views.
// - An operator with a count waits for it and returns it. Given a `count` tensor and a `Call`
//   instead, it writes the count there, and on a device does not wait.
#pragma once

#include <inbounds/generated.hpp>

namespace inbounds {

// Options for `warp` that turn an image as `cv::cuda::rotate` does.
inline inb_warp_options rotation(double degrees, double x_shift = 0, double y_shift = 0) {
  inb_warp_options options{};
  options.interpolation = INB_LINEAR;
  check(inb_rotation_matrix(degrees, x_shift, y_shift, options.matrix));
  return options;
}

// Devices and copies -----------------------------------------------------------------------------

inline std::string version() { return inb_version(); }
inline void preload(int device = 0) { check(inb_preload(device)); }
inline void trim() { check(inb_trim()); }

// 0 if there is no usable GPU. `report` says why.
inline int device_count() {
  std::int32_t count = 0;
  inb_device_count(&count);
  return count;
}

inline std::string report() {
  std::size_t bytes = 0;
  check(inb_report(nullptr, 0, &bytes));
  std::vector<char> text(bytes);
  check(inb_report(text.data(), text.size(), nullptr));
  return text.data();
}

// The device that holds a view with some elements, or `kHost`.
inline int device_of(const View& view) {
  std::int32_t device = kHost;
  if (view.memory() == INB_DEVICE) check(inb_device_of(view.data(), &device));
  return device;
}

namespace detail {

// Whether `inb_copy` can take the view's bytes as they lie, within its bounds.
inline bool is_one_run(const View& view) {
  const View packed(view.data(), view.dtype(), view.memory(), view.shape());
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape(axis) > 1 && view.stride(axis) != packed.stride(axis)) return false;
  }
  const auto offset = reinterpret_cast<std::uintptr_t>(view.data()) -
                      reinterpret_cast<std::uintptr_t>(view.get()->storage);
  const std::uint64_t room = view.get()->storage_bytes;
  return !view.get()->storage || (offset <= room && view.bytes() <= room - offset);
}

}  // namespace detail

// Copies between views of one shape, converting as `convert` does. Between the host and a device,
// or two devices, it waits; the stream is then that of the device, or of the source's.
inline void copy(const View& source, const View& out, const Call& call = {}) {
  const Axes shape = source.shape(), wanted = out.shape();
  const bool agree = std::equal(shape.begin(), shape.end(), wanted.begin(), wanted.end());
  const Call on_stream(call.stream);
  // This also gives a disagreement its message.
  if (!source || !out || !agree) return convert(source, {}, {}, out, on_stream);
  if (source.bytes() == 0) return;
  const int from = device_of(source), to = device_of(out);
  if (from == to) return convert(source, {}, {}, out, on_stream);

  if (from != kHost && to != kHost) {
    const Tensor between(source.dtype(), shape);
    copy(source, between, on_stream);
    copy(between, out);
  } else if (!detail::is_one_run(source)) {
    const Tensor packed(source.dtype(), shape, from);
    convert(source, {}, {}, packed, on_stream);
    copy(packed, out, on_stream);
  } else if (source.dtype() == out.dtype() && detail::is_one_run(out)) {
    check(inb_copy(out.data(), source.data(), source.bytes(), call.stream));
  } else {
    const Tensor landed(source.dtype(), shape, to);
    copy(source, landed, on_stream);
    convert(landed, {}, {}, out, on_stream);
    if (to != kHost) check(inb_stream_wait(to, call.stream));
  }
}

// A packed copy on a device, or on `kHost`.
inline Tensor copy_to(int device, const View& source, const Call& call = {}) {
  Tensor out(source.dtype(), source.shape(), device);
  copy(source, out, call);
  return out;
}

// The elements in row-major order, converted to T.
template <typename T>
std::vector<T> to_vector(const View& source, const Call& call = {}) {
  std::vector<T> values(View(&source, dtype_of<T>(), INB_HOST, source.shape()).bytes() / sizeof(T));
  copy(source, View(values, source.shape()), call);
  return values;
}

}  // namespace inbounds
