-- The element types: their names here, in C and in Torch7.

local C = require("inbounds.library").C

local dtypes = {}

for name, row in pairs({
  u8 = { C.INB_U8, 1, "uint8_t", "Byte" },
  i8 = { C.INB_I8, 1, "int8_t", "Char" },
  u16 = { C.INB_U16, 2, "uint16_t" },
  i16 = { C.INB_I16, 2, "int16_t", "Short" },
  i32 = { C.INB_I32, 4, "int32_t", "Int" },
  i64 = { C.INB_I64, 8, "int64_t", "Long" },
  f16 = { C.INB_F16, 2, "uint16_t", "Half" },
  bf16 = { C.INB_BF16, 2, "uint16_t" },
  f32 = { C.INB_F32, 4, "float", "Float" },
  f64 = { C.INB_F64, 8, "double", "Double" },
}) do
  dtypes[name] = { name = name, code = row[1], size = row[2], ctype = row[3], torch = row[4] }
end

return dtypes
