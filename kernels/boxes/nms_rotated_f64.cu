// NMS of rotated f64 boxes. Their exact test needs every register, which would slow other calls.

#include "boxes/nms_run.cuh"

INB_KERNEL(nms_rotated_f64, NmsParams, kBlockThreads, 1) { run_batch(p, kRotatedF64); }
