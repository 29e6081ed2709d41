// Lidar scans in KITTI's format: rows of x, y, z and reflectance, as f32.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace second {

using Scan = std::vector<float>;
inline constexpr int kPointColumns = 4;

inline std::int64_t points_in(const Scan& scan) {
  return static_cast<std::int64_t>(scan.size() / kPointColumns);
}

// Unlike the standard's distributions, this gives the same numbers with every compiler.
inline float uniform(std::mt19937& random, float least, float most) {
  return least + (most - least) * static_cast<float>(random() >> 8) / (1 << 24);
}

inline Scan read_scan(const std::string& path) {
  const auto bytes = std::filesystem::file_size(path);
  if (bytes == 0 || bytes % (kPointColumns * sizeof(float)) != 0) {
    throw std::runtime_error(path + ": not a KITTI scan, whose size is a multiple of 16 bytes");
  }
  Scan scan(bytes / sizeof(float));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(scan.data()), static_cast<std::streamsize>(bytes))) {
    throw std::runtime_error(path + ": the file could not be read");
  }
  return scan;
}

// What a lidar sees of flat ground up to `reach` metres ahead, with a few walls in the way.
inline Scan make_scan(float reach, int beams, int columns) {
  constexpr float kSensorHeight = 1.7f;
  constexpr int kSectors = 8;
  std::mt19937 random;
  Scan scan;
  for (int column = 0; column < columns; ++column) {
    const float angle = 1.4f * (static_cast<float>(column) / columns - 0.5f);
    const int sector = column * kSectors / columns;
    const float wall = sector % 2 == 0 ? reach : reach * (sector + 1) / (2 * kSectors);
    for (int beam = 0; beam < beams; ++beam) {
      const float ground = reach / (1.1f + 12.0f * beam / beams), range = std::min(ground, wall);
      const float z = -kSensorHeight * range / ground + uniform(random, -0.02f, 0.02f);
      scan.insert(scan.end(),
                  {range * std::cos(angle), range * std::sin(angle), z, uniform(random, 0, 1)});
    }
  }
  return scan;
}

// A second scan from the first: two thirds of its points, with left and right exchanged.
inline Scan shorter_and_mirrored(Scan scan) {
  scan.resize(points_in(scan) * 2 / 3 * kPointColumns);
  for (std::size_t y = 1; y < scan.size(); y += kPointColumns) scan[y] = -scan[y];
  return scan;
}

}  // namespace second
