"""A number type for kernels: one bitboard, or several side by side, of as many words as a board needs.

Operators act on each board alone. Beside several boards, a single one or a plain integer stands for the same
value in each. So rules are written once: LLVM turns them into vector instructions for boards of one word,
and into long arithmetic for larger ones. Counts and scores are held in the same type. A word is a uint64, or
a uint32 where a search wants an instruction to take twice as many boards.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pocket_arcade.envs.core.state import Array

VECTOR_BITS = 512  # on every processor, so that results never depend on it
PLANES = 4

Bitboards: TypeAlias = Any
Planes: TypeAlias = tuple[Bitboards, Bitboards, Bitboards, Bitboards]
# A tuple with one entry for each word of a board. Its length is part of its type, which picks the kernel.
Width: TypeAlias = tuple[int, ...]


def lanes_for(words: int, word_bits: int) -> int:
    """How many boards `load_many` takes."""
    return VECTOR_BITS // word_bits if words == 1 else 1


class _BitboardsType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int, lanes: int) -> None:
        self.bits, self.lanes = bits, lanes
        super().__init__(f"Bitboards({bits}, {lanes})")


@register_model(_BitboardsType)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _BitboardsType) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.IntType(kind.bits), kind.lanes))


def _resized(builder: Any, number: Any, kind: Any) -> Any:
    return (builder.sext if number.type.width < kind.width else builder.trunc)(number, kind)


def _in_every_lane(builder: Any, value: Any, vector: Any) -> Any:
    if isinstance(value.type, ir.IntType):
        lone = ir.Constant(ir.VectorType(vector.element, 1), None)
        value = builder.insert_element(lone, _resized(builder, value, vector.element), cgutils.int32_t(0))
    first_lane = ir.Constant(ir.VectorType(cgutils.int32_t, vector.count), None)
    return value if value.type == vector else builder.shuffle_vector(value, value, first_lane)


def _define(operation: Any, generate: Callable[..., Any]) -> None:
    def typer(left: Any, right: Any) -> Any:
        if not isinstance(left, _BitboardsType):
            return None
        if isinstance(right, _BitboardsType) and right.bits == left.bits:
            return left if left.lanes > right.lanes else right
        return left if isinstance(right, types.Integer) else None

    def lower(context: Any, builder: Any, signature: Any, operands: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return generate(builder, *(_in_every_lane(builder, operand, vector) for operand in operands))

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

_define(max, lambda builder, left, right: builder.select(builder.icmp_signed(">", left, right), left, right))
type_callable(operator.invert)(lambda _: lambda value: value if isinstance(value, _BitboardsType) else None)
lower_builtin(operator.invert, _BitboardsType)(lambda _, builder, __, values: builder.not_(values[0]))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """To the place that a call's first two arguments name: an array, and an index counted in boards."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    first = builder.gep(builder.bitcast(data, vector.element.as_pointer()), [arguments[1]])
    return builder.bitcast(first, vector.as_pointer())


def _loading(words: Any, width: Any, lanes: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = context.get_value_type(signature.return_type)
        return builder.load(_pointer(context, builder, signature, arguments, vector), align=1)

    return _BitboardsType(len(width) * words.dtype.bitwidth, lanes)(words, types.intp, width), generate


def _load(_: Any, words: Any, index: Any, width: Any) -> Any:
    return _loading(words, width, 1)


def _load_many(_: Any, words: Any, index: Any, width: Any) -> Any:
    return _loading(words, width, lanes_for(len(width), words.dtype.bitwidth))


def _storing(array: Any, boards: Any, bits: int) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.IntType(bits), boards.lanes)
        pointer = _pointer(context, builder, signature, arguments, vector)
        builder.store(builder.trunc(arguments[2], vector), pointer, align=1)

    return types.none(array, types.intp, boards), generate


def _store(_: Any, words: Any, index: Any, boards: Any) -> Any:
    return _storing(words, boards, boards.bits)


def _store_numbers(_: Any, numbers: Any, index: Any, values: Any) -> Any:
    return _storing(numbers, values, numbers.dtype.bitwidth)


def _per_board(name: str, *flags: Any) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type
        kind = ir.FunctionType(vector, [vector, *(flag.type for flag in flags)])
        full_name = f"llvm.{name}.v{vector.count}{vector.element}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, full_name), [*arguments, *flags]
        )

    return generate


def _count(_: Any, boards: Any) -> Any:
    return boards(boards), _per_board("ctpop")


def _first_bit(_: Any, boards: Any) -> Any:
    return boards(boards), _per_board("cttz", cgutils.false_bit)


def _last_bit(_: Any, boards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zeros = _per_board("ctlz", cgutils.false_bit)(context, builder, signature, arguments)
        return builder.xor(zeros, _in_every_lane(builder, cgutils.int32_t(boards.bits - 1), zeros.type))

    return boards(boards), generate


def _any_set(_: Any, boards: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], ir.Constant(arguments[0].type, None))
        return cgutils.is_not_null(builder, builder.bitcast(flags, ir.IntType(flags.type.count)))

    return types.boolean(boards), generate


def _as_int(_: Any, board: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _resized(builder, builder.extract_element(arguments[0], cgutils.int32_t(0)), ir.IntType(64))

    return types.int64(board), generate


def _staged(context: Any, builder: Any, kind: Any, value: Any, entries: int) -> tuple[Any, Any, Any]:
    """A zeroed vector on the stack with an entry per bit, an array's data, and how many entries both have."""
    if kind.layout != "C":
        raise TypeError("bit planes are made from rows whose entries lie side by side")
    array, room = context.make_array(kind)(context, builder, value), cgutils.intp_t(entries)
    vector = cgutils.alloca_once(builder, ir.VectorType(ir.IntType(kind.dtype.bitwidth), entries), zfill=True)
    return (
        vector,
        array.data,
        builder.select(builder.icmp_signed("<", array.nitems, room), array.nitems, room),
    )


def _to_planes(_: Any, numbers: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        staged, data, shared = _staged(context, builder, numbers, arguments[0], like.bits)
        cgutils.raw_memcpy(builder, staged, data, shared, numbers.dtype.bitwidth // 8)
        entries, planes = builder.load(staged), []
        for plane in range(PLANES):
            bits = builder.and_(entries, _in_every_lane(builder, cgutils.int32_t(1 << plane), entries.type))
            flags = builder.icmp_unsigned("!=", bits, ir.Constant(entries.type, None))
            planes.append(builder.bitcast(flags, arguments[1].type))
        return context.make_tuple(builder, signature.return_type, planes)

    return types.UniTuple(like, PLANES)(numbers, like), generate


def _from_planes(_: Any, planes: Any, numbers: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        staged, data, shared = _staged(context, builder, numbers, arguments[1], planes.dtype.bits)
        entries = zeros = builder.load(staged)
        for plane, board in enumerate(cgutils.unpack_tuple(builder, arguments[0])):
            flags = builder.bitcast(board, ir.VectorType(ir.IntType(1), planes.dtype.bits))
            bit = _in_every_lane(builder, cgutils.int32_t(1 << plane), entries.type)
            entries = builder.or_(entries, builder.select(flags, bit, zeros))
        builder.store(entries, staged)
        cgutils.raw_memcpy(builder, data, staged, shared, numbers.dtype.bitwidth // 8)

    return types.none(planes, numbers), generate


# The board at an index of a C-ordered array of words. The index counts boards, from the array's start.
load: Callable[[Array, int, Width], Bitboards] = intrinsic(_load)
# As many boards as `lanes_for` says, from that index on.
load_many: Callable[[Array, int, Width], Bitboards] = intrinsic(_load_many)
store: Callable[[Array, int, Bitboards], None] = intrinsic(_store)
# Writes one number per board into an array of integers no wider than a board, from an index on.
store_numbers: Callable[[Array, int, Bitboards], None] = intrinsic(_store_numbers)
# The set bits of each board.
count: Callable[[Bitboards], Bitboards] = intrinsic(_count)
# Whether any of the boards has a set bit.
any_set: Callable[[Bitboards], bool] = intrinsic(_any_set)
# The lowest 64 bits of a single board.
as_int: Callable[[Bitboards], int] = intrinsic(_as_int)
# The position of each board's lowest set bit, and of its highest. The latter needs one.
first_bit: Callable[[Bitboards], Bitboards] = intrinsic(_first_bit)
last_bit: Callable[[Bitboards], Bitboards] = intrinsic(_last_bit)
# A C-ordered row of small numbers as boards of the given one's size: bit i of plane k is bit k of entry i.
to_planes: Callable[[Array, Bitboards], Planes] = intrinsic(_to_planes)
from_planes: Callable[[Planes, Array], None] = intrinsic(_from_planes)
