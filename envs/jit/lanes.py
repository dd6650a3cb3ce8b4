"""Between the lanes of a vector from `bitboards` and the bits of one integer. Only kernels can call this."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pocket_arcade.envs.jit.bitboards import Bitboards


def _zero_lanes(_: Any, boards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("==", arguments[0], ir.Constant(arguments[0].type, None))
        return builder.zext(builder.bitcast(flags, ir.IntType(boards.lanes)), ir.IntType(64))

    return types.int64(boards), generate


# Bit i is set if lane i is zero, as it is where a comparison does not hold.
zero_lanes: Callable[[Bitboards], int] = intrinsic(_zero_lanes)
