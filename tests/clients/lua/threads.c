// Twenty threads, each with a Lua state and a stream of its own, resize slices at once.
// torch-opencv shares one stream object among them, and crashes.

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 20 };

static const char SCRIPT[] =
    "local rounds, seed = ...\n"
    "require('cutorch').setStream(seed % 2)\n"
    "require('slice_loop')(rounds, seed)\n";

static int rounds;

static void* work(void* seed) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  int failed = luaL_loadstring(state, SCRIPT);
  if (!failed) {
    lua_pushinteger(state, rounds);
    lua_pushinteger(state, *(int*)seed);
    failed = lua_pcall(state, 2, 0, 0);
  }
  if (failed) fprintf(stderr, "%s\n", lua_tostring(state, -1));
  // This runs the finalisers of tensors that are still alive.
  lua_close(state);
  return failed ? seed : NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) return EXIT_FAILURE;
  rounds = atoi(argv[1]);
  pthread_t threads[THREADS];
  int seeds[THREADS], failures = 0;
  for (int k = 0; k < THREADS; k++) {
    seeds[k] = k;
    if (pthread_create(&threads[k], NULL, work, &seeds[k]) != 0) return EXIT_FAILURE;
  }
  for (int k = 0; k < THREADS; k++) {
    void* failure;
    pthread_join(threads[k], &failure);
    failures += failure != NULL;
  }
  printf("%d of %d threads passed %d rounds\n", THREADS - failures, THREADS, rounds);
  return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
