"""The variable that switches the replacements on, as `inbounds_compat.pth` reads it."""

import os


def is_on() -> bool:
    return os.environ.get("INBOUNDS_COMPAT", "").lower() not in ("", "0", "false", "no", "off")
