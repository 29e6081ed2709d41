HOST: int
DEVICE: int
MAX_LENGTH: int
U8: int
I8: int
U16: int
I16: int
I32: int
I64: int
F16: int
BF16: int
F32: int
F64: int
BOOL: int
U32: int
U64: int

def version() -> str: ...
def report() -> str: ...
def preload(device: int, /) -> None: ...
def trim() -> None: ...
def packed_strides(shape: tuple[int, ...], /) -> tuple[int, ...]: ...
def has_negative_stride(capsule: object, /) -> bool: ...
def rotation_matrix(degrees: float, x_shift: float, y_shift: float, /) -> list[list[float]]: ...
