/* What tests can ask of the simulated driver. No preprocessor lines, so that cffi can parse it. */

/* The byte that fresh allocations and shared memory hold; negative, the default, for random ones.
 */
void inb_sim_set_garbage(int byte);

/* Device, pool, pinned and managed. A stream-ordered free counts once its stream has reached it. */
long long inb_sim_live_allocations(void);
long long inb_sim_live_modules(void);
long long inb_sim_live_pools(void);
long long inb_sim_live_streams(void);
long long inb_sim_live_primary_references(void);

/* Successes so far, including those that were undone since. */
long long inb_sim_primary_retain_count(void);
long long inb_sim_module_load_count(void);

/* Launches accepted so far, whether or not they have run. */
long long inb_sim_launch_count(void);

/* How many blocks of the last of them one multiprocessor is sure to hold. */
unsigned inb_sim_resident_blocks(void);

/* Launches, copies and frees that have not run; -1 for a special handle with no current context. */
long long inb_sim_queued_operations(void* stream);

int inb_sim_init_was_called(void);

/* Driver calls so far, apart from those that are never made to fail: cuGetErrorName,
 * cuCtxPopCurrent, and the cuThreadExchangeStreamCaptureMode that leaves the relaxed mode. */
long long inb_sim_call_count(void);

/* Makes the nth counted call from now (1 is the next) do nothing and return `code`. 0 cancels. */
void inb_sim_fail_call(long long nth, unsigned code);

/* Likewise, but every later call fails too, as in a poisoned context, until that is cancelled. */
void inb_sim_fail_from_call(long long nth, unsigned code);

/* The name of that nth call, or "" if it has not come. */
const char* inb_sim_failed_entry_point(void);

/* Stores the names of the next `capacity` counted calls, for a test with one thread. 0 ends it. */
void inb_sim_record_calls(const char** names, long long capacity);

/* 1000 * major + 10 * minor. */
void inb_sim_set_driver_version(int version);

/* Takes the stream-ordered allocator from every device. */
void inb_sim_remove_memory_pools(void);

/* One launch in `odds` finds room for fewer blocks than the device holds, as if other work ran
 * beside it. With 0, none does. It is 8 at first. */
void inb_sim_set_crowding(unsigned odds);

/* Delays each counted call, outside the lock, so that threads meet in the driver. */
void inb_sim_set_latency(unsigned microseconds);
int inb_sim_calls_overlapped(void);

/* Reserves a chunk for each character, as cuMemAddressReserve and cuMemMap would: 'x' is mapped,
 * '!' is mapped without access, and '.' is a hole. Pointer attributes give the whole reservation
 * as the range, and cuMemGetAddressRange gives one chunk. */
void* inb_sim_map_by_hand(int device, size_t chunk_bytes, const char* chunks);
void inb_sim_unmap(void* start);

/* A capture in the global mode, without a graph: its work stays queued, as if launched once at the
 * end. Ending returns 0 if a call that a capture forbids has broken it. */
void inb_sim_begin_capture(void* stream);
int inb_sim_end_capture(void* stream);

/* Makes every capture's graph hold this one allocation, or none if it has no bytes. Pass host
 * memory: like a captured allocation, it is unknown to pointer queries, yet kernels can reach it.
 */
void inb_sim_set_captured_allocation(int device, void* address, size_t bytes);
