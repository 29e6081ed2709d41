//! The tensor descriptor and its constructors.

use super::barrier::guard;
use super::options::bad_option;
use super::{check_not_null, store};
use crate::error::{Result, inb_status};
use crate::ops::heap::reserved;
use crate::tensor::{Dtype, INB_MAX_RANK, Layout, Memory, Tensor, inb_dtype};
use std::ffi::c_void;

/// Where a tensor lives, which decides the path that runs. Pinned and managed memory may be either.
pub type inb_memory = i32;
/// The CPU runs the call, before it returns.
pub const INB_HOST: inb_memory = 1;
/// The GPU that holds the memory runs the call.
pub const INB_DEVICE: inb_memory = 2;

/// A view of memory that the caller owns. Zero it, then fill it in, or use a constructor.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_tensor {
    /// Element (0, 0, ...), at any alignment. May be null if there are no elements.
    pub data: *mut c_void,
    /// The type of the elements.
    pub dtype: inb_dtype,
    /// `INB_HOST` or `INB_DEVICE`.
    pub memory: inb_memory,
    /// The number of axes, 0 to `INB_MAX_RANK`.
    pub rank: i32,
    /// Must be zero.
    pub flags: u32,
    /// The length of each axis. Entries past `rank` are ignored.
    pub shape: [i64; INB_MAX_RANK],
    /// The step along each axis, in elements. May be negative, and on an input zero.
    pub strides: [i64; INB_MAX_RANK],
    /// The start of the buffer that this tensor views, or null if unknown. Give it when you can:
    /// nothing else bounds host memory, or one tensor inside a caching allocator's segment.
    pub storage: *const c_void,
    /// The size of that buffer.
    pub storage_bytes: u64,
    /// Must be zero.
    pub reserved: [u64; 3],
}

fn check_rank(name: &str, rank: i32) -> Result<usize> {
    usize::try_from(rank).ok().filter(|&rank| rank <= INB_MAX_RANK).ok_or_else(|| {
        error!(INB_ERROR_SHAPE, "{name} has rank {rank}; it must be 0 to {INB_MAX_RANK}")
    })
}

impl inb_tensor {
    fn check(&self, name: &'static str) -> Result<Tensor> {
        let &Self { dtype, memory, flags, reserved, storage, storage_bytes, .. } = self;
        let rank = check_rank(name, self.rank)?;
        let dtype = Dtype::from_code(dtype)
            .ok_or_else(|| error!(INB_ERROR_DTYPE, "{name} has dtype {dtype}, not an inb_dtype"))?;
        ensure!(
            memory == INB_HOST || memory == INB_DEVICE,
            INB_ERROR_INVALID_ARGUMENT,
            "{name} has memory {memory}; it must be INB_HOST or INB_DEVICE"
        );
        ensure!(
            flags == 0 && reserved == [0; 3],
            INB_ERROR_INVALID_ARGUMENT,
            "{name} has flags {flags} and reserved {reserved:?}; they must be zero"
        );
        ensure!(
            !storage.is_null() || storage_bytes == 0,
            INB_ERROR_NULL_POINTER,
            "{name} has storage_bytes {storage_bytes} but null storage"
        );
        let memory = if memory == INB_HOST { Memory::Host } else { Memory::Device };
        let (shape, strides) = (&self.shape[..rank], &self.strides[..rank]);
        let data = self.data.expose_provenance();
        let tensor = Tensor::new(name, &Layout { data, dtype, memory, shape, strides })?;
        if !storage.is_null() {
            let start = storage.addr();
            tensor.check_within("storage", start..start.saturating_add(storage_bytes as usize))?;
        }
        Ok(tensor)
    }

    /// A packed tensor like `like` but for its number of rows, with no data yet.
    pub(super) fn with_rows(like: &Tensor, rows: usize) -> Self {
        let [shape, strides] = like.packed_with_rows(rows);
        Self {
            data: std::ptr::null_mut(),
            dtype: like.dtype() as inb_dtype,
            memory: if like.memory() == Memory::Host { INB_HOST } else { INB_DEVICE },
            rank: like.shape().len() as i32,
            flags: 0,
            shape,
            strides,
            storage: std::ptr::null(),
            storage_bytes: 0,
            reserved: [0; 3],
        }
    }

    /// The shape and dtype alone, for size queries, which must work before any memory exists.
    fn outline(&self, name: &'static str) -> Result<Tensor> {
        let (data, storage) = (std::ptr::dangling_mut::<u8>().cast(), std::ptr::null());
        Self { data, storage, storage_bytes: 0, strides: [0; INB_MAX_RANK], ..*self }.check(name)
    }
}

type Check = fn(&inb_tensor, &'static str) -> Result<Tensor>;

/// Converts descriptors, for a call or for a size query.
#[derive(Clone, Copy)]
pub(super) struct Reader(Check);

/// cbindgen:ignore
pub(super) const CALL: Reader = Reader(inb_tensor::check);
/// cbindgen:ignore
pub(super) const QUERY: Reader = Reader(inb_tensor::outline);

impl Reader {
    /// # Safety
    /// `tensor` is null or points to a descriptor, whose memory, if on the host, is valid.
    pub unsafe fn required(self, name: &'static str, tensor: *const inb_tensor) -> Result<Tensor> {
        check_not_null(name, tensor)?;
        // SAFETY: the caller's contract. The copy cannot change between its check and its use.
        self.0(&unsafe { tensor.read_unaligned() }, name)
    }

    /// # Safety
    /// As for `required`.
    pub unsafe fn optional(
        self,
        name: &'static str,
        tensor: *const inb_tensor,
    ) -> Result<Option<Tensor>> {
        // SAFETY: the caller's contract.
        (!tensor.is_null()).then(|| unsafe { self.required(name, tensor) }).transpose()
    }

    /// # Safety
    /// As for `required`, with `length` descriptors, which is the option `length_name`.
    pub unsafe fn list(
        self,
        name: &'static str,
        tensors: *const inb_tensor,
        length_name: &str,
        length: i32,
    ) -> Result<Vec<Tensor>> {
        if length < 1 {
            return Err(bad_option(length_name, length, "at least 1"));
        }
        check_not_null(name, tensors)?;
        let mut list = reserved(length as usize)?;
        for index in 0..length as usize {
            // SAFETY: the caller's contract.
            let tensor = unsafe { self.required(name, tensors.add(index)) };
            list.push(tensor.map_err(|error| error.at_index(index))?);
        }
        Ok(list)
    }
}

/// # Safety
/// `shape` holds `rank` values, and so does `strides` unless it is null, which means packed.
unsafe fn describe(
    data: *mut c_void,
    dtype: inb_dtype,
    memory: inb_memory,
    rank: i32,
    shape: *const i64,
    strides: *const i64,
) -> Result<inb_tensor> {
    let mut tensor = inb_tensor {
        data,
        dtype,
        memory,
        rank,
        flags: 0,
        shape: [0; INB_MAX_RANK],
        strides: [0; INB_MAX_RANK],
        storage: std::ptr::null(),
        storage_bytes: 0,
        reserved: [0; 3],
    };
    let mut packed = 1i64;
    for axis in (0..check_rank("tensor", rank)?).rev() {
        check_not_null("shape", shape)?;
        // SAFETY: the caller's contract.
        unsafe {
            tensor.shape[axis] = shape.add(axis).read_unaligned();
            tensor.strides[axis] =
                if strides.is_null() { packed } else { strides.add(axis).read_unaligned() };
        }
        packed = packed.saturating_mul(tensor.shape[axis]);
    }
    tensor.check("tensor").map(|_| tensor)
}

/// Describes `data` as a packed, row-major tensor. `shape` holds `rank` lengths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_tensor_packed(
    data: *mut c_void,
    dtype: inb_dtype,
    memory: inb_memory,
    rank: i32,
    shape: *const i64,
    out_tensor: *mut inb_tensor,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("out_tensor", out_tensor)?;
        store(out_tensor, describe(data, dtype, memory, rank, shape, std::ptr::null())?);
        Ok(())
    })
}

/// DLPack's `DLTensor`, whose layout is the same in every version.
#[repr(C)]
struct DlTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    rank: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

impl DlTensor {
    fn dtype(&self) -> Result<Dtype> {
        let &Self { type_code, bits, lanes, .. } = self;
        Ok(match (type_code, bits, lanes) {
            (0, 8, 1) => Dtype::I8,
            (0, 16, 1) => Dtype::I16,
            (0, 32, 1) => Dtype::I32,
            (0, 64, 1) => Dtype::I64,
            (1, 8, 1) => Dtype::U8,
            (1, 16, 1) => Dtype::U16,
            (1, 32, 1) => Dtype::U32,
            (1, 64, 1) => Dtype::U64,
            (2, 16, 1) => Dtype::F16,
            (2, 32, 1) => Dtype::F32,
            (2, 64, 1) => Dtype::F64,
            (4, 16, 1) => Dtype::Bf16,
            (6, 8, 1) => Dtype::Bool,
            _ => Err(error!(
                INB_ERROR_DTYPE,
                "dl_tensor has type code {type_code}, {bits} bits and {lanes} lanes; \
                 no inb_dtype matches"
            ))?,
        })
    }

    fn memory(&self) -> Result<inb_memory> {
        match self.device_type {
            1 | 3 => Ok(INB_HOST),
            2 | 13 => Ok(INB_DEVICE),
            other => Err(error!(
                INB_ERROR_MEMORY_KIND,
                "dl_tensor has device type {other}; it must be CPU or CUDA memory"
            )),
        }
    }
}

/// Describes the memory of a DLPack `DLTensor`, without owning it. `kDLCPU` and `kDLCUDAHost`
/// become `INB_HOST`; `kDLCUDA` and `kDLCUDAManaged` become `INB_DEVICE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_tensor_from_dlpack(
    dl_tensor: *const c_void,
    out_tensor: *mut inb_tensor,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        check_not_null("dl_tensor", dl_tensor)?;
        check_not_null("out_tensor", out_tensor)?;
        let source = dl_tensor.cast::<DlTensor>().read_unaligned();
        let DlTensor { rank, shape, strides, byte_offset, .. } = source;
        ensure!(
            source.data.addr().checked_add(byte_offset as usize).is_some(),
            INB_ERROR_TOO_LARGE,
            "dl_tensor has byte_offset {byte_offset}; its address overflows"
        );
        let data = source.data.wrapping_byte_add(byte_offset as usize);
        let (dtype, memory) = (source.dtype()? as inb_dtype, source.memory()?);
        store(out_tensor, describe(data, dtype, memory, rank, shape, strides)?);
        Ok(())
    })
}
