// Voxelizes a lidar scan and runs SECOND's encoder on it, as one CUDA graph. Then it replays that
// graph on a second scan. Each result is checked against the CPU's. Without a GPU, only that runs.
//
//   second_encoder [--small] [--no-graph] [scan.bin]
//
//   --small     a grid of 3.2 metres and few points, for a quick test
//   --no-graph  makes the calls one by one, to compare times
//   scan.bin    a scan in KITTI's format, in place of a synthetic one

#include <chrono>
#include <cstdio>
#include <optional>

#include "encoder.hpp"
#include "graph.hpp"

namespace second {
namespace {

struct Settings {
  Encoder::Limits limits;
  // Of the synthetic scan.
  int beams, columns;
  int timed_runs;
};

constexpr Settings kKitti = {{70.4f, 40, 40000}, 64, 450, 20};
constexpr Settings kSmall = {{3.2f, 1.6f, 128}, 6, 24, 1};
// Of the largest feature. Devices round their sums differently, in each of the twelve layers.
constexpr float kTolerance = 1e-4f;

double least_milliseconds(int runs, const std::function<void()>& run) {
  using Clock = std::chrono::steady_clock;
  Clock::duration least = Clock::duration::max();
  for (int k = 0; k < runs; ++k) {
    const Clock::time_point start = Clock::now();
    run();
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double, std::milli>(least).count();
}

void run_on_cpu(const Encoder& encoder, const Scan& scan) {
  encoder.load(scan, {});
  const double time = least_milliseconds(1, [&] { encoder.run({}); });
  std::string cells;
  for (const std::int64_t count : encoder.counts({})) cells += " -> " + std::to_string(count);
  double sum = 0;
  for (const float value : inb::to_vector<float>(encoder.map())) sum += value;
  std::printf("%s points%s cells; the map's sum is %.4g\n", std::to_string(points_in(scan)).c_str(),
              cells.c_str(), sum);
  std::printf("%10.3f ms on the CPU\n", time);
}

// Returns the greatest difference between the maps, over the largest feature.
float compare(const Encoder& cpu, const Encoder& gpu, const inb::Stream& stream) {
  if (gpu.counts(stream) != cpu.counts({})) throw std::runtime_error("the counts of cells differ");
  const auto expected = inb::to_vector<float>(cpu.map());
  const auto actual = inb::to_vector<float>(gpu.map(), stream);
  // After a ReLU, no feature is negative.
  const float largest = *std::max_element(expected.begin(), expected.end());
  float worst = 0;
  for (std::size_t k = 0; k < expected.size(); ++k) {
    const float difference = std::abs(actual[k] - expected[k]);
    if (!(difference <= kTolerance * largest)) {
      throw std::runtime_error("feature " + std::to_string(k) + " is " + std::to_string(actual[k]) +
                               ", and on the CPU " + std::to_string(expected[k]));
    }
    worst = std::max(worst, difference);
  }
  return largest > 0 ? worst / largest : 0;
}

void encode(const Settings& settings, const Scan& first, bool as_graph) {
  const Scan scans[] = {first, shorter_and_mirrored(first)};
  const Encoder cpu(inb::kHost, settings.limits, points_in(first));
  if (inb::device_count() == 0) {
    for (const Scan& scan : scans) run_on_cpu(cpu, scan);
    return;
  }

  constexpr int kDevice = 0;
  inb::preload(kDevice);
  const inb::Stream stream(kDevice);
  const Encoder gpu(kDevice, settings.limits, points_in(first));
  std::optional<Graph> graph;
  if (as_graph) graph.emplace(stream, [&] { gpu.run(stream); });

  for (const Scan& scan : scans) {
    run_on_cpu(cpu, scan);
    gpu.load(scan, stream);
    stream.wait();
    const double time = least_milliseconds(settings.timed_runs, [&] {
      graph ? graph->launch() : gpu.run(stream);
      stream.wait();  // This throws if a layer's cells exceeded its capacity.
    });
    std::printf("%10.3f ms on GPU %d, %s; within %.1e of the CPU's map\n", time, kDevice,
                graph ? "as one graph" : "call by call", compare(cpu, gpu, stream));
  }
}

void run(const std::vector<std::string>& arguments) {
  Settings settings = kKitti;
  bool as_graph = true;
  std::optional<std::string> path;
  for (const std::string& argument : arguments) {
    if (argument == "--small") {
      settings = kSmall;
    } else if (argument == "--no-graph") {
      as_graph = false;
    } else if (!path && argument[0] != '-') {
      path = argument;
    } else {
      throw std::runtime_error("usage: second_encoder [--small] [--no-graph] [scan.bin]");
    }
  }
  const Scan scan =
      path ? read_scan(*path) : make_scan(settings.limits.reach, settings.beams, settings.columns);
  encode(settings, scan, as_graph);
}

}  // namespace
}  // namespace second

int main(int argc, char** argv) try {
  second::run({argv + 1, argv + argc});
} catch (const std::exception& error) {
  std::fprintf(stderr, "second_encoder: %s\n", error.what());
  return EXIT_FAILURE;
}
