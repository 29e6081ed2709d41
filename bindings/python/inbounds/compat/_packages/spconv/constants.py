"""Programs read and set these. None has any effect."""

ALL_WEIGHT_IS_KRSC = True
SPCONV_ALLOW_TF32 = False
SPCONV_USE_DIRECT_TABLE = True
