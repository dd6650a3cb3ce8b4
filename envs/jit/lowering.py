"""Shorter LLVM code for what kernels do most: hand a state to a helper, and index its arrays.

Numba passes a tuple of arrays as one argument per number, which makes hundreds for a game's state. It copies
the whole tuple to read one field, and an array's whole header to read one entry. LLVM removes all that again,
but writing and removing it is a fifth of a compilation.
"""

from collections import Counter
from functools import reduce
from types import MappingProxyType
from typing import Any

from llvmlite.ir.values import ArgumentAttributes
from numba import types
from numba.core import cgutils, imputils, ir, lowering
from numba.core.compiler_machinery import register_pass
from numba.core.typed_passes import NativeLowering
from numba.extending import NativeValue, models, register_model, unbox

_NUMBERS = (types.Number, types.Boolean)


class _ByAddress(types.Type):  # type: ignore[misc]
    """Stands for a named tuple's type in a calling convention, and nowhere else."""

    def __init__(self, pointee: Any) -> None:
        self.pointee = pointee
        super().__init__(f"&{pointee}")

    @property
    def key(self) -> Any:
        return self.pointee


def _leaves(kind: Any, path: tuple[int, ...] = ()) -> list[tuple[tuple[int, ...], Any]]:
    """The types in nested tuples, each with the indices that lead to it."""
    if not isinstance(kind, types.BaseTuple):
        return [(path, kind)]
    return [leaf for place, field in enumerate(kind) for leaf in _leaves(field, (*path, place))]


def _as_passed(kind: Any) -> Any:
    others = {type(leaf) for _, leaf in _leaves(kind) if not isinstance(leaf, _NUMBERS)}
    return _ByAddress(kind) if isinstance(kind, types.BaseNamedTuple) and others == {types.Array} else kind


def _load(builder: Any, address: Any) -> Any:
    """A value that remembers its address, where nothing changes it. LLVM drops the load if it is not used."""
    value = builder.load(address)
    value.kept_at = address
    return value


@register_model(_ByAddress)
class _ByAddressModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _ByAddress) -> None:
        super().__init__(manager, kind, manager[kind.pointee].get_value_type().as_pointer())

    def as_argument(self, builder: Any, value: Any) -> Any:
        return getattr(value, "kept_at", None) or cgutils.alloca_once_value(builder, value)

    def from_argument(self, builder: Any, address: Any) -> Any:
        return _load(builder, address)


@unbox(_ByAddress)  # type: ignore[untyped-decorator]
def _unbox(kind: _ByAddress, python_tuple: Any, unboxer: Any) -> Any:
    builder, context, python = unboxer.builder, unboxer.context, unboxer.pyapi
    whole, failures = cgutils.alloca_once(builder, context.get_value_type(kind.pointee)), []
    for path, leaf in _leaves(kind.pointee):
        given = reduce(python.tuple_getitem, path, python_tuple)
        address = cgutils.gep_inbounds(builder, whole, 0, *path)
        if isinstance(leaf, types.Array):
            status = python.numba_array_adaptor(given, builder.bitcast(address, cgutils.voidptr_t))
            size = context.make_array(leaf)(context, builder, ref=address).itemsize
            expected = size.type(context.get_abi_sizeof(context.get_data_type(leaf.dtype)))
            failures += [cgutils.is_not_null(builder, status), builder.icmp_unsigned("!=", size, expected)]
        else:
            number = unboxer.unbox(leaf, given)
            builder.store(number.value, address)
            failures.append(number.is_error)
    failed = reduce(builder.or_, failures)
    with cgutils.if_unlikely(builder, failed):
        python.err_set_string("PyExc_TypeError", "a tuple's types differ from those of the first call")
    return NativeValue(_load(builder, whole), failed)


class _Attributes(ArgumentAttributes):  # type: ignore[misc]
    _known = MappingProxyType({**ArgumentAttributes._known, "readonly": False})


class _Lower(lowering.Lower):  # type: ignore[misc]
    def init(self) -> None:
        super().init()
        self._values: dict[str, Any] = {}
        self._set_once: set[str] = set()
        # Counting references needs every variable in memory, and so does a generator.
        if self.context.enable_nrt or self.generator_info is not None:
            return
        # In a ring of calls, a caller is lowered before its callee, and assumes Numba's convention.
        if not getattr(self.func_ir.func_id.func, "is_recursive", False):
            self.fndesc.argtypes = tuple(map(_as_passed, self.fndesc.argtypes))
        assignments = Counter[str]()
        for block in self.blocks.values():
            block.body = [statement for statement in block.body if not isinstance(statement, ir.Del)]
            assignments.update(assign.target.name for assign in block.find_insts(ir.Assign))
        first = (assign.target.name for assign in self.blocks[self.firstblk].find_insts(ir.Assign))
        self._set_once = {name for name in first if assignments[name] == 1}

    def extract_function_arguments(self) -> Any:
        values = super().extract_function_arguments()
        for kind, value in zip(self.fndesc.argtypes, values, strict=True):
            if isinstance(kind, _ByAddress):  # these let LLVM read its fields ahead of a loop
                attributes = value.kept_at.attributes = _Attributes(["noalias", "readonly"])
                attributes.dereferenceable = self.context.get_abi_sizeof(value.type)
                attributes.align = self.context.get_abi_alignment(value.type)
        return values

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._set_once:
            self._values[name] = value
        else:
            super().storevar(value, name, argidx)

    def loadvar(self, name: str) -> Any:
        return self._values[name] if name in self._values else super().loadvar(name)

    def lower_expr(self, kind: Any, expression: Any) -> Any:
        owner = self.typeof(expression.value.name) if expression.op == "getattr" else None
        is_field = isinstance(owner, types.BaseNamedTuple) and expression.attr in owner.fields
        if owner and is_field and (whole := getattr(self.loadvar(expression.value.name), "kept_at", None)):
            place = owner.fields.index(expression.attr)
            field = _load(self.builder, cgutils.gep_inbounds(self.builder, whole, 0, place))
            return self.context.cast(self.builder, field, owner[place], kind)
        return super().lower_expr(kind, expression)

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if not (address := self._number_at(array, index)):
            return super().lower_getitem(kind, expression, array, index, signature)
        dtype = self.typeof(array.name).dtype
        number = self.context.unpack_value(self.builder, dtype, address)
        return self.context.cast(self.builder, number, dtype, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind = self.typeof(value.name)
        if not (isinstance(kind, _NUMBERS) and (address := self._number_at(array, index))):
            return super().lower_setitem(array, index, value, signature)
        dtype = self.typeof(array.name).dtype
        number = self.context.cast(self.builder, self.loadvar(value.name), kind, dtype)
        return self.context.pack_value(self.builder, dtype, number, address)

    def _number_at(self, array: Any, index: Any) -> Any:
        """The address of `array[index]`, if that is one number."""
        builder, context = self.builder, self.context
        kind, indices = self.typeof(array.name), _leaves(self.typeof(index.name))
        if not (
            type(kind) is types.Array
            and kind.aligned
            and isinstance(kind.dtype, _NUMBERS)
            and len(indices) == kind.ndim
            and all(isinstance(leaf, types.Integer) and len(path) < 2 for path, leaf in indices)
        ):
            return None
        header, given = self.loadvar(array.name), self.loadvar(index.name)
        field = context.data_model_manager[kind].get_field_position
        shape, strides = (
            [builder.extract_value(header, [field(name), axis]) for axis in range(kind.ndim)]
            for name in ("shape", "strides")
        )
        places = []
        for (path, leaf), size in zip(indices, shape, strict=True):
            place = context.cast(builder, reduce(builder.extract_value, path, given), leaf, types.intp)
            if leaf.signed:
                place = builder.select(cgutils.is_neg_int(builder, place), builder.add(place, size), place)
            places.append(place)
        data, checks = builder.extract_value(header, field("data")), context.enable_boundscheck
        return cgutils.get_item_pointer2(
            context, builder, data, shape, strides, kind.layout, places, boundscheck=checks
        )


@register_pass(mutates_CFG=True, analysis_only=False)
class BriefLowering(NativeLowering):  # type: ignore[misc]
    _name = "brief_lowering"
    lowering_class = _Lower

    def run_pass(self, state: Any) -> bool:
        super().run_pass(state)
        if state.cr.fndesc.argtypes != tuple(state.args):  # callers look it up by the types that they hold
            call = imputils.user_function(state.cr.fndesc, [state.library])
            state.targetctx._defns[state.cr.cfunc].append(call, tuple(state.args))
        return True
