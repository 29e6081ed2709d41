// Streams run their work as late as CUDA allows, so that a missing wait gives a wrong answer.
#include <algorithm>
#include <deque>
#include <list>
#include <utility>

#include "driver.h"

namespace sim {

struct Stream {
  enum class Kind { kLegacy, kPerThread, kBlocking, kNonBlocking };
  enum class Capture : unsigned { kNone, kActive, kBroken };
  struct Operation {
    uint64_t sequence;
    std::function<void()> work;
  };

  Context* context;
  Kind kind;
  // Zero unless the stream is a per-thread one.
  uint64_t host_thread = 0;
  std::deque<Operation> queue = {};
  Capture capture = Capture::kNone;
};

namespace {

using Kind = Stream::Kind;
using Capture = Stream::Capture;

constexpr uintptr_t kPerThreadHandle = 2;
constexpr unsigned kNonBlockingFlag = 1;
// A real queue also fills up and makes the host wait.
constexpr size_t kQueueDepth = 1024;

std::list<Stream> streams;
uint64_t next_sequence;

bool is_special(const Stream* handle) { return uintptr_t(handle) <= kPerThreadHandle; }

// The legacy stream and the blocking streams of its context wait for each other.
bool implicitly_ordered(const Stream& a, const Stream& b) {
  return a.context == b.context && (a.kind == Kind::kLegacy) != (b.kind == Kind::kLegacy) &&
         a.kind != Kind::kNonBlocking && b.kind != Kind::kNonBlocking;
}

void run_before(Stream& stream, uint64_t sequence);

void run_ordered_streams_before(const Stream& stream, uint64_t sequence) {
  for (Stream& other : streams) {
    if (implicitly_ordered(stream, other)) run_before(other, sequence);
  }
}

void run_before(Stream& stream, uint64_t sequence) {
  while (!stream.queue.empty() && stream.queue.front().sequence < sequence) {
    run_ordered_streams_before(stream, stream.queue.front().sequence);
    stream.queue.front().work();
    stream.queue.pop_front();
  }
}

Stream& default_stream(Context* context, Kind kind) {
  const uint64_t thread = kind == Kind::kPerThread ? host_thread_id() : 0;
  for (Stream& stream : streams) {
    if (stream.context == context && stream.kind == kind && stream.host_thread == thread) {
      return stream;
    }
  }
  return streams.emplace_back(Stream{context, kind, thread});
}

template <class Body>
Result stream_call(Stream* handle, Body body, const char* entry_point = __builtin_FUNCTION()) {
  const auto on_stream = [&] {
    Stream* stream;
    SIM_TRY(find_stream(handle, stream));
    return body(*stream);
  };
  return driver_call(on_stream, entry_point);
}

Result break_capture(Stream& stream) {
  if (stream.capture == Capture::kNone) return CUDA_SUCCESS;
  stream.capture = Capture::kBroken;
  return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
}

}  // namespace

Result find_stream(Stream* handle, Stream*& stream) {
  if (is_special(handle)) {
    Context* context;
    SIM_TRY(current_context(context));
    const bool per_thread = uintptr_t(handle) == kPerThreadHandle;
    stream = &default_stream(context, per_thread ? Kind::kPerThread : Kind::kLegacy);
    return CUDA_SUCCESS;
  }
  if (std::none_of(streams.begin(), streams.end(), [=](Stream& live) { return &live == handle; })) {
    fail("%p is not a live stream, which is undefined behaviour", static_cast<void*>(handle));
  }
  stream = handle;
  return CUDA_SUCCESS;
}

Context* context_of(const Stream& stream) { return stream.context; }

size_t queued_operations(const Stream& stream) { return stream.queue.size(); }

void enqueue(Stream& stream, std::function<void()> work) {
  if (stream.queue.size() == kQueueDepth) run_before(stream, stream.queue.front().sequence + 1);
  stream.queue.push_back({next_sequence++, std::move(work)});
}

std::vector<std::function<void()>> take_queued(Stream& stream) {
  std::vector<std::function<void()>> work;
  for (auto& operation : std::exchange(stream.queue, {})) work.push_back(std::move(operation.work));
  return work;
}

void synchronize(Stream& stream) {
  run_before(stream, next_sequence);
  if (stream.kind == Kind::kLegacy) run_ordered_streams_before(stream, next_sequence);
}

void synchronize_device(int device) {
  for (Stream& stream : streams) {
    if (stream.context->device == device) synchronize(stream);
  }
}

void destroy_streams(const Context& context) {
  for (Stream& stream : streams) {
    if (stream.context == &context) synchronize(stream);
  }
  streams.remove_if([&](const Stream& stream) { return stream.context == &context; });
}

size_t live_streams() {
  return std::count_if(streams.begin(), streams.end(), [](const Stream& stream) {
    return stream.kind == Kind::kBlocking || stream.kind == Kind::kNonBlocking;
  });
}

void begin_capture(Stream& stream) { stream.capture = Capture::kActive; }

bool end_capture(Stream& stream) {
  return std::exchange(stream.capture, Capture::kNone) == Capture::kActive;
}

Result check_no_capture_forbids() {
  Result result = CUDA_SUCCESS;
  if (capture_mode_is_relaxed()) return result;
  for (Stream& stream : streams) {
    if (const Result failure = break_capture(stream)) result = failure;
  }
  return result;
}

SIM_EXPORT Result cuStreamCreate(Stream** stream, unsigned flags) {
  return driver_call([&] {
    Context* context;
    SIM_TRY(current_context(context));
    if (flags > kNonBlockingFlag) return CUDA_ERROR_INVALID_VALUE;
    *stream = &streams.emplace_back(Stream{context, flags ? Kind::kNonBlocking : Kind::kBlocking});
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuStreamDestroy_v2(Stream* handle) {
  return stream_call(handle, [&](Stream& stream) {
    if (is_special(handle)) return CUDA_ERROR_INVALID_HANDLE;
    synchronize(stream);
    streams.remove_if([&](const Stream& each) { return &each == handle; });
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuStreamGetCtx(Stream* handle, Context** context) {
  return stream_call(handle, [&](Stream& stream) {
    *context = stream.context;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuStreamIsCapturing(Stream* handle, unsigned* status) {
  return stream_call(handle, [&](Stream& stream) {
    *status = unsigned(stream.capture);
    return CUDA_SUCCESS;
  });
}

// The stream stands in for its graph.
SIM_EXPORT Result cuStreamGetCaptureInfo_v2(Stream* handle, unsigned* status, uint64_t* /*id*/,
                                            void** graph, const void** /*dependencies*/,
                                            size_t* /*count*/) {
  return stream_call(handle, [&](Stream& stream) {
    *status = unsigned(stream.capture);
    *graph = &stream;
    return CUDA_SUCCESS;
  });
}

SIM_EXPORT Result cuStreamQuery(Stream* handle) {
  return stream_call(handle, [](Stream& stream) {
    return stream.queue.empty() ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
  });
}

SIM_EXPORT Result cuStreamSynchronize(Stream* handle) {
  return stream_call(handle, [](Stream& stream) {
    SIM_TRY(break_capture(stream));
    SIM_TRY(check_no_capture_forbids());
    synchronize(stream);
    return CUDA_SUCCESS;
  });
}

}  // namespace sim
