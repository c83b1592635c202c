"""Sixteen float32 or eight float64 at a time, as a value that kernels can hold in registers.

The vectors are generic LLVM ones, which it maps to AVX-512, AVX2, SSE or NEON. Numba's own
vectoriser cannot keep several running sums in registers across a loop.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, overload, register_model

from firth._core.arrays import Array
from firth._core.intrinsics import operation

Lanes: TypeAlias = Any
"""One cache line of floats. +, -, * and / act on each."""

LANES = 16
LINE = 4 * LANES  # bytes
DOUBLES = LINE // 8

_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        super().__init__(f"lanes{bits}")
        self.bits = bits

    @property
    def item(self) -> Any:
        return types.float32 if self.bits == 32 else types.float64

    @property
    def vector(self) -> Any:
        item = ir.FloatType() if self.bits == 32 else ir.DoubleType()
        return ir.VectorType(item, 8 * LINE // self.bits)


_LANES, _DOUBLES = _LanesType(32), _LanesType(64)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def padded_rows(rows: int, columns: int, dtype: Any = np.float32) -> Array:
    """A matrix of zeros whose rows are whole vectors, and start on cache lines."""
    lanes = LINE // np.dtype(dtype).itemsize
    width = -(-columns // lanes) * lanes
    flat = np.zeros(rows * width + lanes, dtype)
    skip = -flat.ctypes.data % LINE // flat.itemsize
    return flat[skip : skip + rows * width].reshape(rows, width)


def _call(builder: Any, name: str, *values: Any) -> Any:
    vector = values[0].type
    full_name = f"llvm.{name}.v{vector.count}f{8 * LINE // vector.count}"
    shape = ir.FunctionType(vector, [vector] * len(values))
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), values)


def _lanewise(kind: Any, count: int, build: Callable[..., Any]) -> Any:
    """The signature and code of an operation from `count` vectors to one."""
    return kind(*[kind] * count), lambda _, builder, __, values: build(builder, *values)


def _indices(vector: Any, order: Any) -> Any:
    return ir.VectorType(ir.IntType(32), vector.count)(order)


def _loader(kind: _LanesType) -> Callable[..., Any]:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], kind.vector.as_pointer()), align=4)

    return operation(lambda _, place: (kind(types.int64), build))


def _splatter(kind: _LanesType) -> Callable[..., Any]:
    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(kind.vector(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _indices(kind.vector, None))

    return operation(lambda _, number: (kind(kind.item), build))


load, load_doubles = _loader(_LANES), _loader(_DOUBLES)  # the floats at an address
splat, splat_double = _splatter(_LANES), _splatter(_DOUBLES)  # one number in every lane


@operation
def store(_: Any, place: Any, value: Any) -> Any:
    """Write floats to an address."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], value.vector.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(types.int64, value), build


@operation
def store_int16(_: Any, place: Any, value: Any) -> Any:
    """Write floats that are small whole numbers to an address, as int16."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        wide, narrow = (ir.VectorType(ir.IntType(bits), value.vector.count) for bits in (32, 16))
        numbers = builder.trunc(builder.fptosi(values[1], wide), narrow)
        builder.store(numbers, builder.inttoptr(values[0], narrow.as_pointer()), align=2)
        return context.get_dummy_value()

    return types.void(types.int64, value), build


@operation
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    return _lanewise(a, 3, lambda builder, *values: _call(builder, "fmuladd", *values))


@operation
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(a, 1, lambda builder, value: _call(builder, "sqrt", value))


@operation
def where_above(_: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
    """In each lane, `yes if a > b else no`."""

    def build(builder: Any, a: Any, b: Any, yes: Any, no: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), yes, no)

    return _lanewise(a, 4, build)


@operation
def clip(_: Any, a: Any, limit: Any) -> Any:
    """`a` kept from -limit to limit."""

    def build(builder: Any, value: Any, high: Any) -> Any:
        low = builder.fneg(high)
        value = builder.select(builder.fcmp_ordered("<", value, high), value, high)
        return builder.select(builder.fcmp_ordered(">", value, low), value, low)

    return _lanewise(a, 2, build)


@operation
def fold(_: Any, a: Any, b: Any) -> Any:
    """The sums of neighbouring lanes: eight of `a`, then eight of `b`."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        halves = (builder.shuffle_vector(a, b, _INDICES([*range(i, 32, 2)])) for i in (0, 1))
        return builder.fadd(*halves)

    return _lanewise(a, 2, build)


@operation
def total(_: Any, a: Any) -> Any:
    """The sum of all lanes."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        value = values[0]
        for step in (8, 4, 2, 1)[a == _DOUBLES :]:
            order = _indices(a.vector, [i ^ step for i in range(a.vector.count)])
            value = builder.fadd(value, builder.shuffle_vector(value, value, order))
        return builder.extract_element(value, ir.IntType(32)(0))

    return a.item(a), build


@operation
def any_above(_: Any, a: Any, b: Any) -> Any:
    """Whether a > b in some lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_LANES, _LANES), build


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @operation
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _lanewise(a, 2, lambda builder, *values: getattr(builder, instruction)(*values))

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda a, b: apply(a, b)) if a == b and isinstance(a, _LanesType) else None

    overload(symbol, jit_options={"forceinline": True, "_nrt": False})(choose)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
