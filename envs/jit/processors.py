"""Whose machine code runs here. A cache that was filled on another computer holds portable code."""

from numba.core.registry import cpu_target

# Each is LLVM's name and features. The first has been usual on x86 since 2015, and the second runs anywhere.
_AVX2, _GENERIC = ("x86-64-v3", "+avx2"), ("generic", "")
_AVX2_NEEDS = {"+avx2", "+bmi", "+bmi2", "+cx16", "+f16c", "+fma", "+lzcnt", "+movbe", "+popcnt", "+xsave"}
_portable = [_AVX2, _GENERIC]


def refuse_portable_code() -> None:
    """From now on, this process loads only what was compiled for its own processor."""
    _portable.clear()


def processors() -> list[tuple[str, ...]]:
    """This one and then the portable ones, from the fastest down, as (platform, name, features)."""
    platform, name, features = cpu_target.target_context.codegen().magic_tuple()
    portable = _portable if _AVX2_NEEDS.issubset(features.split(",")) else _portable[1:]
    return [(platform, *processor) for processor in [(name, features), *portable]]


def portable_variables() -> dict[str, str]:
    """With these environment variables, a new process compiles portable code."""
    _, name, features = processors()[1]
    return {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features}
