// NMS with a tree of bounds, which needs registers that would slow the calls without one.

#include "boxes/nms_run.cuh"

INB_KERNEL(nms_with_tree, NmsParams, kBlockThreads, 1) { run_batch(p, kOthersWithTree); }
