"""Everything that needs torch. This module and `recipes` import without it."""

from importlib.util import find_spec

from fairbench.core.extras import MissingExtraError, needs_extra


def require_extra(purpose: str, *modules: str) -> None:
    """Refuse early, and without the seconds that importing torch takes."""
    for module in modules or ("torch", "safetensors"):
        if find_spec(module) is None:
            raise MissingExtraError(needs_extra(purpose, "vision", module))
