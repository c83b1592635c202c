"""Machine operations for kernels, in generic LLVM so that they run on x86 and ARM alike."""

from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Pointer: TypeAlias = Any
"""Indexed like an array, with no length and no negative indices."""

integer = cast(Callable[[Any], int], np.int64)
"""Widens a number to int64, so that a helper is compiled for one type and not for each constant."""

_BYTE, _INT, _LONG = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_BYTES = ir.VectorType(_BYTE, 16)


def operation(define: Callable[..., Any]) -> Callable[..., Any]:
    """Make an operation of a function from argument types to a signature and a code writer."""
    return cast(Callable[..., Any], intrinsic(prefer_literal=True)(define))


def _as_pointer(context: Any, builder: Any, kind: Any, value: Any, to: Any) -> Any:
    """An address, a pointer, an array or a bytes object as an LLVM pointer to `to`."""
    if isinstance(kind, types.Integer):
        return builder.inttoptr(value, to.as_pointer())
    if isinstance(kind, types.Buffer):
        value = context.make_array(kind)(context, builder, value).data
    return builder.bitcast(value, to.as_pointer())


@operation
def pointer(_: Any, place: Any, dtype: Any) -> Any:
    """pointer(place, np.int32): the memory at `place` as items of that type."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        item = context.get_data_type(dtype.instance_type)
        return _as_pointer(context, builder, place, args[0], item)

    return types.CPointer(dtype.instance_type)(place, dtype), build


@operation
def address(_: Any, place: Any) -> Any:
    """The address of the first byte of an array, a bytes object or a pointer."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.ptrtoint(_as_pointer(context, builder, place, args[0], _BYTE), _LONG)

    return types.int64(place), build


@operation
def stack(_: Any, count: Any, dtype: Any) -> Any:
    """Uninitialised scratch space for a constant number of items, private to the call."""

    def build(context: Any, builder: Any, *_: Any) -> Any:
        with builder.goto_entry_block():
            return builder.alloca(context.get_data_type(dtype.instance_type), count.literal_value)

    return types.CPointer(dtype.instance_type)(count, dtype), build


@operation
def prefetch(_: Any, place: Any) -> Any:
    """Start loading the cache line at an address. Any address is safe."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        line = _as_pointer(context, builder, place, args[0], _BYTE)
        shape = ir.FunctionType(ir.VoidType(), [line.type, _INT, _INT, _INT])
        call = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(call, [line, _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.void(place), build


@operation
def select(_: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` for two floats, with no branch to mispredict."""

    def build(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first, second = (builder.bitcast(value, _LONG) for value in args[1:])
        chosen = builder.select(args[0], first, second)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return builder.bitcast(chosen, args[1].type)

    return types.float64(condition, yes, no), build


@operation
def load8(_: Any, place: Any) -> Any:
    """The eight bytes at any address, as a uint64."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.load(_as_pointer(context, builder, place, args[0], _LONG), align=1)

    return types.uint64(place), build


@operation
def count_below(_: Any, place: Any, stride: Any, count: Any, limit: Any) -> Any:
    """Of eight int32 a constant `stride` apart, how many of the first `count` are below `limit`."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        step, eight = stride.literal_value, ir.VectorType(_INT, 8)
        span = ir.VectorType(_INT, 8 * step)
        data = builder.load(_as_pointer(context, builder, place, args[0], span), align=4)
        items = builder.shuffle_vector(data, data, eight([step * i for i in range(8)]))

        def below(left: Any, right: Any) -> Any:
            lane = builder.insert_element(eight(None), builder.trunc(right, _INT), _INT(0))
            return builder.icmp_signed("<", left, builder.shuffle_vector(lane, lane, eight(None)))

        hits = builder.and_(below(items, args[3]), below(eight(list(range(8))), args[2]))
        return builder.ctpop(builder.zext(builder.bitcast(hits, _BYTE), _LONG))

    return types.int64(place, stride, count, limit), build


@operation
def copy16(_: Any, target: Any, source: Any) -> Any:
    """Copy sixteen bytes between any two addresses."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = builder.load(_as_pointer(context, builder, source, args[1], _BYTES), align=1)
        builder.store(data, _as_pointer(context, builder, target, args[0], _BYTES), align=1)
        return context.get_dummy_value()

    return types.void(target, source), build


@operation
def find16(_: Any, place: Any, wanted: Any) -> Any:
    """Where the first byte in the constant string `wanted` is among 16 bytes; 16 if none is."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        data = builder.load(_as_pointer(context, builder, place, args[0], _BYTES), align=1)
        hits = ir.VectorType(ir.IntType(1), 16)(None)
        for byte in wanted.literal_value.encode():
            hits = builder.or_(hits, builder.icmp_unsigned("==", data, _BYTES([byte] * 16)))
        first = builder.cttz(builder.bitcast(hits, ir.IntType(16)), cgutils.false_bit)
        return builder.zext(first, _LONG)

    return types.int64(place, wanted), build


@operation
def find8(_: Any, place: Any, wanted: Any) -> Any:
    """Where `wanted` first is among eight 32-bit numbers; 8 if it is not."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        eight = ir.VectorType(_INT, 8)
        data = builder.load(_as_pointer(context, builder, place, args[0], eight), align=4)
        lane = builder.insert_element(eight(None), builder.trunc(args[1], _INT), _INT(0))
        hits = builder.icmp_unsigned("==", data, builder.shuffle_vector(lane, lane, eight(None)))
        return builder.zext(builder.cttz(builder.bitcast(hits, _BYTE), cgutils.false_bit), _LONG)

    return types.int64(place, wanted), build
