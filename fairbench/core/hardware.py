"""What a result was computed on."""

import platform
from functools import cache


@cache
def processor() -> str:
    return platform.machine()
