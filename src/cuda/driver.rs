//! The table of driver entry points, and what their codes mean.
//!
//! cudarc supplies types and constants only. Its `CUresult` is an enum, for which a newer driver's
//! code would be undefined behaviour, and its loader prefers the toolkit's stub and panics on failure.

use super::fork;
use crate::error::{self, Error, Result};
use cudarc::driver::sys::{
    CUDA_MEM_ALLOC_NODE_PARAMS, CUcontext, CUdevice, CUdevice_attribute, CUfunction,
    CUfunction_attribute, CUgraph, CUgraphNode, CUmemPool_attribute, CUmemPoolProps, CUmemoryPool,
    CUmodule, CUpointer_attribute, CUresult, CUstream,
};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// By soname: `libcuda.so` may be the toolkit's stub.
const LIBRARY: &CStr = c"libcuda.so.1";
/// CUDA 12.0, driver 525.
const OLDEST_VERSION: c_int = 12_000;

/// A `CUresult` of any value.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct Code(u32);

impl Code {
    pub fn is(self, known: CUresult) -> bool {
        self.0 == known as u32
    }

    pub fn is_success(self) -> bool {
        self.0 == 0
    }
}

/// The caller's stream handle.
#[derive(Clone, Copy)]
pub struct Stream(CUstream);

// SAFETY: the handle is never dereferenced, and the driver takes it from any thread.
unsafe impl Sync for Stream {}

impl Stream {
    /// cbindgen:ignore
    pub const DEFAULT: Self = Self(std::ptr::null_mut());

    /// # Safety
    /// `handle` is a live stream for as long as the value is used, or one of the special handles.
    pub unsafe fn new(handle: *mut c_void) -> Self {
        Self(handle.cast())
    }

    pub fn handle(self) -> CUstream {
        self.0
    }

    /// The legacy stream can never be captured.
    pub fn is_legacy(self) -> bool {
        self.0.addr() <= 1
    }

    /// Null, legacy and per-thread handles name a stream of whichever context is current.
    pub fn is_special(self) -> bool {
        self.0.addr() <= 2
    }
}

macro_rules! driver_table {
    ($($name:ident($($argument:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct Driver {
            $(pub(super) $name: unsafe extern "C" fn($($argument),*) -> Code,)*
        }

        impl Driver {
            fn resolve(library: *mut c_void) -> Result<Self> {
                Ok(Self {$(
                    // SAFETY: the table gives each symbol the signature that it has in cuda.h.
                    $name: unsafe {
                        std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($argument),*) -> Code>(
                            symbol(library, concat!(stringify!($name), "\0"))?,
                        )
                    },
                )*})
            }
        }
    };
}

driver_table! {
    cuInit(u32);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(Code, *mut *const c_char);
    cuDeviceGetCount(*mut c_int);
    cuDeviceGetName(*mut c_char, c_int, CUdevice);
    cuDeviceGetAttribute(*mut c_int, CUdevice_attribute, CUdevice);
    cuDeviceTotalMem_v2(*mut usize, CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxGetId(CUcontext, *mut u64);
    cuCtxPushCurrent_v2(CUcontext);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuThreadExchangeStreamCaptureMode(*mut u32);
    cuPointerGetAttribute(*mut c_void, CUpointer_attribute, usize);
    cuPointerGetAttributes(u32, *const CUpointer_attribute, *mut *mut c_void, usize);
    cuMemGetAddressRange_v2(*mut usize, *mut usize, usize);
    cuMemAlloc_v2(*mut usize, usize);
    cuMemFree_v2(usize);
    cuMemHostAlloc(*mut *mut c_void, usize, u32);
    cuMemcpyAsync(usize, usize, usize, CUstream);
    cuMemPoolCreate(*mut CUmemoryPool, *const CUmemPoolProps);
    cuMemPoolDestroy(CUmemoryPool);
    cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, *const c_void);
    cuMemPoolTrimTo(CUmemoryPool, usize);
    cuMemAllocFromPoolAsync(*mut usize, usize, CUmemoryPool, CUstream);
    cuMemFreeAsync(usize, CUstream);
    cuModuleLoadData(*mut CUmodule, *const c_void);
    cuModuleUnload(CUmodule);
    cuModuleGetFunction(*mut CUfunction, CUmodule, *const c_char);
    cuFuncGetAttribute(*mut c_int, CUfunction_attribute, CUfunction);
    cuFuncSetAttribute(CUfunction, CUfunction_attribute, c_int);
    cuLaunchKernel(
        CUfunction, u32, u32, u32, u32, u32, u32, u32, CUstream, *mut *mut c_void, *mut *mut c_void
    );
    cuStreamCreate(*mut CUstream, u32);
    cuStreamDestroy_v2(CUstream);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamIsCapturing(CUstream, *mut u32);
    cuStreamQuery(CUstream);
    cuStreamSynchronize(CUstream);
    cuStreamGetCaptureInfo_v2(
        CUstream, *mut u32, *mut u64, *mut CUgraph, *mut *const CUgraphNode, *mut usize
    );
    cuGraphGetNodes(CUgraph, *mut CUgraphNode, *mut usize);
    cuGraphNodeGetType(CUgraphNode, *mut u32);
    cuGraphMemAllocNodeGetParams(CUgraphNode, *mut CUDA_MEM_ALLOC_NODE_PARAMS);
}

/// Calls an entry point, and turns its code into a `Result` whose message names it.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),* $(,)?)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}
pub(super) use call;

/// # Safety
/// `library` came from `dlopen`, and `name` ends in a NUL.
unsafe fn symbol(library: *mut c_void, name: &str) -> Result<*mut c_void> {
    // SAFETY: the caller's contract.
    let address = unsafe { libc::dlsym(library, name.as_ptr().cast()) };
    ensure!(
        !address.is_null(),
        INB_ERROR_DRIVER_TOO_OLD,
        "the NVIDIA driver lacks {}; release 525 or later is needed",
        name.trim_end_matches('\0')
    );
    Ok(address)
}

/// Filled without a lock, so that a fork cannot catch it half held. A failure is not remembered.
static TABLE: OnceBox<Driver> = OnceBox::new();

fn open(flags: c_int) -> Result<&'static Driver> {
    TABLE.get_or_try_init(|| {
        // SAFETY: the name is a C string. The handle is never closed, so the table stays valid.
        let library = unsafe { libc::dlopen(LIBRARY.as_ptr(), libc::RTLD_LAZY | flags) };
        if library.is_null() {
            // SAFETY: `dlerror` returns null or a C string that lasts until this thread's next call.
            let reason = unsafe { text(libc::dlerror()) }.unwrap_or_default();
            return Err(error!(INB_ERROR_NO_GPU, "no NVIDIA driver could be loaded ({reason})"));
        }
        Driver::resolve(library).map(Box::new)
    })
}

/// # Safety
/// `pointer` is null or a C string.
unsafe fn text(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's contract.
    (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_string_lossy().into_owned())
}

/// The driver, loaded if need be but not initialised.
pub fn driver() -> Result<&'static Driver> {
    fork::check_usable()?;
    open(0)
}

/// The driver, if something in this process has loaded it already.
pub fn driver_if_loaded() -> Option<&'static Driver> {
    static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);
    fork::check_usable().ok()?;
    if TABLE.get().is_none() {
        // A `dlopen` that finds nothing searches the disk, so ask only after something was loaded.
        // A forked child always asks: counting takes a lock that it may have inherited held.
        let loads = (!fork::is_child()).then(count_loads);
        if loads != Some(LOADS_SEEN.load(Relaxed)) && open(libc::RTLD_NOLOAD).is_err() {
            LOADS_SEEN.store(loads.unwrap_or(0), Relaxed);
        }
    }
    TABLE.get()
}

/// How many shared objects the process has ever loaded.
fn count_loads() -> u64 {
    unsafe extern "C" fn first(info: *mut libc::dl_phdr_info, _: usize, out: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid `info`, and `out` is the `u64` below.
        unsafe { *out.cast::<u64>() = (*info).dlpi_adds };
        1
    }
    let mut loads = 0u64;
    // SAFETY: the callback only writes `loads`.
    unsafe { libc::dl_iterate_phdr(Some(first), (&raw mut loads).cast()) };
    loads
}

impl Driver {
    /// The newest CUDA version that the driver supports, as 1000 × major + 10 × minor.
    pub fn version(&self) -> Result<i32> {
        let mut version = 0;
        // SAFETY: the pointer is to a local.
        unsafe { call!(self, cuDriverGetVersion(&mut version)) }?;
        Ok(version)
    }

    pub(super) fn initialise(&self) -> Result<()> {
        let version = self.version()?;
        ensure!(
            version >= OLDEST_VERSION,
            INB_ERROR_DRIVER_TOO_OLD,
            "the NVIDIA driver supports CUDA {}.{}; 12.0 (release 525) or later is needed",
            version / 1000,
            version % 1000 / 10
        );
        // SAFETY: no pointers.
        let code = unsafe { (self.cuInit)(0) };
        if code.is(CUresult::CUDA_ERROR_NOT_INITIALIZED) {
            // What the driver says when something else started CUDA before a fork.
            return Err(fork::refusal());
        }
        self.check("cuInit", code)
    }

    #[inline]
    pub(super) fn check(&self, function: &str, code: Code) -> Result<()> {
        if code.is_success() { Ok(()) } else { Err(self.explain(function, code)) }
    }

    /// Whether a context has not been destroyed.
    ///
    /// # Safety
    /// `context` is current or retained, which keeps its handle valid.
    pub(super) unsafe fn is_live(&self, context: CUcontext) -> Result<bool> {
        // SAFETY: the caller's contract, and the pointer is to a local.
        let code = unsafe { (self.cuCtxGetId)(context, &mut 0) };
        if code.is(CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED) {
            return Ok(false);
        }
        self.check("cuCtxGetId", code).map(|()| true)
    }

    #[cold]
    pub(super) fn explain(&self, function: &str, code: Code) -> Error {
        let (status, meaning) = match code.0 {
            2 => (error::INB_ERROR_OUT_OF_MEMORY, "the device is out of memory"),
            34 => (error::INB_ERROR_NO_GPU, "libcuda.so.1 is the toolkit's stub, not a driver"),
            46 => (error::INB_ERROR_NO_GPU, "the device is reserved by another process"),
            100 => {
                (error::INB_ERROR_NO_GPU, "the driver sees no device; check CUDA_VISIBLE_DEVICES")
            }
            803 | 804 => (error::INB_ERROR_NO_GPU, "libcuda.so.1 does not match the kernel module"),
            36 => (error::INB_ERROR_DRIVER_TOO_OLD, "the driver is too old for this call"),
            222 => (error::INB_ERROR_DRIVER_TOO_OLD, "this GPU needs driver release 575 or later"),
            801 => (error::INB_ERROR_CUDA, "the driver does not support this stream or context"),
            209 => (error::INB_ERROR_UNSUPPORTED_GPU, "the library has no code for this GPU"),
            214 | 226 | 700 | 702 | 710 | 714..=719 => (
                error::INB_ERROR_CONTEXT_LOST,
                "earlier work in this CUDA context faulted, and it stays unusable",
            ),
            900..=908 => (error::INB_ERROR_CAPTURING, "a graph capture does not allow this call"),
            _ => (error::INB_ERROR_CUDA, "the driver failed"),
        };
        let mut name = std::ptr::null();
        // SAFETY: the driver stores a static C string, or null for a code that it does not know.
        let name = unsafe {
            (self.cuGetErrorName)(code, &mut name);
            text(name)
        };
        let name = name.as_deref().unwrap_or("an unknown code");
        Error { status, message: format!("{meaning} ({function} returned {}, {name})", code.0) }
    }
}
