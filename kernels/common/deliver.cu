// The last launch of a call whose short results were staged in scratch. It copies each byte once.

#include "common/delivery.cuh"

INB_KERNEL(deliver, Delivery, kDeliveryThreads, 1) { p.run(); }
