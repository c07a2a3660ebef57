"""Everything that needs torch. This module, `recipes` and `storage` import without it."""

from importlib.util import find_spec

from fairbench.core.errors import InputError


def require_extra(purpose: str, *modules: str) -> None:
    """Refuse early, and without the seconds that importing torch takes."""
    for module in modules or ("torch", "safetensors"):
        if find_spec(module) is None:
            raise InputError(
                f"{purpose} needs the vision extra ({module} is not installed). "
                'In a clone of fairbench, run: pip install ".[vision]"'
            )
