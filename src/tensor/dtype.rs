//! Element types.

#![allow(non_camel_case_types)]

/// The type of a tensor's elements. Each operator lists the ones that it takes.
pub type inb_dtype = i32;

/// `uint8_t`
pub const INB_U8: inb_dtype = 1;
/// `int8_t`
pub const INB_I8: inb_dtype = 2;
/// `uint16_t`
pub const INB_U16: inb_dtype = 3;
/// `int16_t`
pub const INB_I16: inb_dtype = 4;
/// `int32_t`
pub const INB_I32: inb_dtype = 5;
/// `int64_t`
pub const INB_I64: inb_dtype = 6;
/// IEEE 754 half precision
pub const INB_F16: inb_dtype = 7;
/// bfloat16
pub const INB_BF16: inb_dtype = 8;
/// `float`
pub const INB_F32: inb_dtype = 9;
/// `double`
pub const INB_F64: inb_dtype = 10;
/// One byte that is 0 or 1
pub const INB_BOOL: inb_dtype = 11;
/// `uint32_t`
pub const INB_U32: inb_dtype = 12;
/// `uint64_t`
pub const INB_U64: inb_dtype = 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Dtype {
    U8 = INB_U8,
    I8 = INB_I8,
    U16 = INB_U16,
    I16 = INB_I16,
    I32 = INB_I32,
    I64 = INB_I64,
    F16 = INB_F16,
    Bf16 = INB_BF16,
    F32 = INB_F32,
    F64 = INB_F64,
    Bool = INB_BOOL,
    U32 = INB_U32,
    U64 = INB_U64,
}

// cbindgen needs the values spelled out here, so the kernels' are checked against them.
const _: () = {
    use crate::cuda::kernels::common::element::Dtype::*;
    assert!(U8 as i32 == INB_U8 && I8 as i32 == INB_I8 && U16 as i32 == INB_U16);
    assert!(I16 as i32 == INB_I16 && I32 as i32 == INB_I32 && I64 as i32 == INB_I64);
    assert!(F16 as i32 == INB_F16 && Bf16 as i32 == INB_BF16);
    assert!(F32 as i32 == INB_F32 && F64 as i32 == INB_F64);
};

/// What indices, labels and coordinates may be.
pub const INTEGERS: &[Dtype] = &[Dtype::I32, Dtype::I64];
pub const FLOAT32: &[Dtype] = &[Dtype::F32];
pub const REALS: &[Dtype] = &[Dtype::F32, Dtype::F64, Dtype::F16, Dtype::Bf16];

impl Dtype {
    pub fn from_code(code: inb_dtype) -> Option<Self> {
        use Dtype::*;
        [U8, I8, U16, I16, I32, I64, F16, Bf16, F32, F64, Bool, U32, U64]
            .into_iter()
            .find(|&d| d as i32 == code)
    }

    pub fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 | Self::Bool => 1,
            Self::U16 | Self::I16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

impl std::fmt::Display for Dtype {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
