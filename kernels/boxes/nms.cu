// NMS for the calls that have no kernel of their own.

#include "boxes/nms_run.cuh"

INB_KERNEL(nms, NmsParams, kBlockThreads, 1) { run_batch(p, kOthers); }
