// The one function of libTHC that the binding calls, for cutorch.lua.

void* THCState_getCurrentStreamOnDevice(void** state, int device) { return state[device]; }
