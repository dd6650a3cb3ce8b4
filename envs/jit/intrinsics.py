"""Processor instructions and stack memory that Numba has no name for. Only kernels can call these."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from pocket_arcade.envs.core.state import Array


def _count_bits(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


def _lowest_bit(context: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, words: builder.cttz(words[0], cgutils.false_bit)


def _stack_words(context: Any, count: Any) -> Any:
    if not isinstance(count, types.IntegerLiteral):
        return None
    array_type = types.Array(types.uint64, 1, "C")

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        memory = cgutils.alloca_once(builder, target.get_data_type(types.uint64), count.literal_value)
        length, stride = (target.get_constant(types.intp, size) for size in (count.literal_value, 8))
        array = target.make_array(array_type)(target, builder)
        populate_array(array, memory, [length], [stride], stride, meminfo=None)
        return array._getvalue()

    return array_type(count), generate


def _prefetch(context: Any, array: Any, index: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = target.make_array(array)(target, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_every_cache, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, for_reading, into_every_cache, as_data])

    return types.void(array, types.int64), generate


prefetch: Callable[[Array, int], None] = intrinsic(_prefetch)
count_bits: Callable[[Any], int] = intrinsic(_count_bits)
# The position of a word's lowest set bit, and 64 if it has none.
lowest_bit: Callable[[Any], int] = intrinsic(_lowest_bit)
# A constant number of uninitialised uint64, which last until the calling kernel returns.
stack_words: Callable[[int], Array] = intrinsic(prefer_literal=True)(_stack_words)
