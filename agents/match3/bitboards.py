"""A number type for kernels: several bitboards side by side, of as many words as a board needs.

Operators act on each board alone, and a plain integer stands for the same value in each. So the search is
written once: LLVM turns it into vector instructions for boards of up to 64 cells, and into long arithmetic
for larger ones. Counts and scores are held in the same type. A word is a uint64, or a uint32 if the whole
board fits in one, since an instruction then takes twice as many boards.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pocket_arcade.envs.core.state import Array

WORD_BITS = 64
MAX_LANES = 8

Bitboards: TypeAlias = Any
# A tuple with one entry for each word of a board. Its length is part of its type, which picks the kernel.
Width: TypeAlias = tuple[int, ...]


def lanes_for(words: int) -> int:
    """How many boards a value holds."""
    return MAX_LANES if words == 1 else 1


class _BitboardsType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(f"Bitboards({bits}, {lanes})")


@register_model(_BitboardsType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _BitboardsType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.lanes))


def _in_every_lane(builder: Any, number: Any, vector: Any) -> Any:
    resize = builder.sext if number.type.width < vector.element.width else builder.trunc
    value, number = ir.Constant(vector, None), resize(number, vector.element)
    for lane in range(vector.count):
        value = builder.insert_element(value, number, cgutils.int32_t(lane))
    return value


def _define(operation: Any, generate: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        fits = isinstance(left, _BitboardsType) and (right == left or isinstance(right, types.Integer))
        return left if fits else None

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        left, right = operands
        return generate(
            builder, left, right if right.type == left.type else _in_every_lane(builder, right, left.type)
        )

    type_callable(operation)(lambda context: typer)
    for right_type in (_BitboardsType, types.Integer):
        lower_builtin(operation, _BitboardsType, right_type)(lower)


for _plain, _in_place, _instruction in (
    (operator.and_, operator.iand, ir.IRBuilder.and_),
    (operator.or_, operator.ior, ir.IRBuilder.or_),
    (operator.xor, operator.ixor, ir.IRBuilder.xor),
    (operator.add, operator.iadd, ir.IRBuilder.add),
    (operator.sub, operator.isub, ir.IRBuilder.sub),
    (operator.mul, operator.imul, ir.IRBuilder.mul),
    (operator.lshift, operator.ilshift, ir.IRBuilder.shl),
    (operator.rshift, operator.irshift, ir.IRBuilder.lshr),
):
    _define(_plain, _instruction)
    _define(_in_place, _instruction)

# A comparison gives all ones in the boards where it holds, and zero in the others.
for _comparison, _symbol in ((operator.ne, "!="), (operator.eq, "=="), (operator.gt, ">")):
    _define(
        _comparison,
        lambda builder, left, right, symbol=_symbol: builder.sext(
            builder.icmp_signed(symbol, left, right), left.type
        ),
    )

type_callable(operator.invert)(lambda _: lambda value: value if isinstance(value, _BitboardsType) else None)
lower_builtin(operator.invert, _BitboardsType)(lambda _, builder, __, values: builder.not_(values[0]))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the element that a call's first two arguments, a flat array and an index, name."""
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, [arguments[1]]
    )


def _load(_: Any, words: Any, start: Any, width: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        address = builder.bitcast(_address(context, builder, signature, arguments), vector.as_pointer())
        return builder.load(address, align=words.dtype.bitwidth // 8)

    boards = _BitboardsType(len(width) * words.dtype.bitwidth, lanes_for(len(width)))
    return boards(words, types.intp, width), generate


def _store(_: Any, numbers: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(cgutils.int32_t, arguments[2].type.count)
        address = builder.bitcast(_address(context, builder, signature, arguments), vector.as_pointer())
        builder.store(builder.trunc(arguments[2], vector), address, align=4)

    return types.none(numbers, types.intp, values), generate


def _count(_: Any, boards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        name = f"llvm.ctpop.v{vector.count}{vector.element}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, ir.FunctionType(vector, [vector]), name), arguments
        )

    return boards(boards), generate


def _any_set(_: Any, boards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], ir.Constant(arguments[0].type, None))
        return cgutils.is_not_null(builder, builder.bitcast(flags, ir.IntType(flags.type.count)))

    return types.boolean(boards), generate


# The boards that start at an index of a flat array of words.
load: Callable[[Array, int, Width], Bitboards] = intrinsic(_load)
# Writes one number a board into a flat int32 array, from an index on.
store: Callable[[Array, int, Bitboards], None] = intrinsic(_store)
# The set bits of each board.
count: Callable[[Bitboards], Bitboards] = intrinsic(_count)
# Whether any of the boards has a set bit.
any_set: Callable[[Bitboards], bool] = intrinsic(_any_set)
