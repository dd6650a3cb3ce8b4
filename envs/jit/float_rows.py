"""A row of float32 that stays in registers. Only kernels can call these, and none checks bounds.

LLVM's own vectoriser keeps a running sum of rows in memory, which is several times slower.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from pocket_arcade.envs.core.state import Array

LANES = 16  # a width is a tuple with one entry for each so many lanes, since a tuple's length is in its type


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, count: int) -> None:
        self.vector = ir.VectorType(ir.FloatType(), count)
        super().__init__(f"float32x{count}")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Lanes) -> None:
        super().__init__(manager, kind, kind.vector)


def _address(target: Any, builder: Any, array: Any, arguments: Any, kind: _Lanes) -> Any:
    data = target.make_array(array)(target, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.vector.as_pointer())


def _load(context: Any, array: Any, index: Any, width: Any) -> Any:
    kind = _Lanes(LANES * len(width))

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(target, builder, array, arguments, kind), align=4)

    return (kind(array, types.int64, width), generate) if _is_plain(array) else None


def _store(context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(target, builder, array, arguments, lanes), align=4)

    return (types.void(array, types.int64, lanes), generate) if _is_plain(array) else None


def _is_plain(array: Any) -> bool:
    return bool(array.dtype == types.float32 and array.layout == "C")


def _add_scaled(context: Any, total: Any, scale: Any, lanes: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = ir.Constant(lanes.vector, ir.Undefined)
        first = builder.insert_element(blank, arguments[1], ir.IntType(32)(0))
        scales = builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), lanes.vector.count)(None))
        return builder.fadd(arguments[0], builder.fmul(scales, arguments[2]))

    return lanes(lanes, types.float32, lanes), generate


def _where_positive(context: Any, gate: Any, lanes: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = lanes.vector(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zeros), arguments[1], zeros)

    return lanes(lanes, lanes), generate


def _nonzero_bits(context: Any, lanes: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.fcmp_unordered("!=", arguments[0], lanes.vector(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(lanes.vector.count)), ir.IntType(64))

    return types.uint64(lanes), generate


# An index counts through the whole array, whatever its shape.
load: Callable[[Array, int, tuple[int, ...]], Any] = intrinsic(_load)
store: Callable[[Array, int, Any], None] = intrinsic(_store)
add_scaled: Callable[[Any, float, Any], Any] = intrinsic(_add_scaled)  # total + scale * lanes
where_positive: Callable[[Any, Any], Any] = intrinsic(
    _where_positive
)  # the lanes, or 0 where the gate is not
nonzero_bits: Callable[[Any], Any] = intrinsic(_nonzero_bits)
