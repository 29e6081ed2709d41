// NMS for the common call, which is about a fifth quicker without the others' registers.

#include "boxes/nms_run.cuh"

INB_KERNEL(nms_plain, NmsParams, kBlockThreads, 1) {
  Grid grid(p.scratch.grid);
  run_image(grid, {p, kPlain, 0, 0});
}
