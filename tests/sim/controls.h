/* What tests can ask of the simulated driver. No preprocessor lines, so that cffi can parse it. */

/* The byte that fresh allocations and shared memory hold; negative, the default, for random ones.
 */
void inb_sim_set_garbage(int byte);

/* Device, pool, pinned and managed. A stream-ordered free counts once its stream has reached it. */
long long inb_sim_live_allocations(void);
long long inb_sim_live_modules(void);

/* Launches accepted so far, whether or not they have run. */
long long inb_sim_launch_count(void);

/* Launches, copies and frees that have not run; -1 for a special handle with no current context. */
long long inb_sim_queued_operations(void* stream);

int inb_sim_init_was_called(void);

/* Driver calls so far, apart from those that are never made to fail: cuGetErrorName,
 * cuCtxPopCurrent, and the cuThreadExchangeStreamCaptureMode that leaves the relaxed mode. */
long long inb_sim_call_count(void);

/* Makes the nth counted call from now (1 is the next) do nothing and return `code`. 0 cancels. */
void inb_sim_fail_call(long long nth, unsigned code);
