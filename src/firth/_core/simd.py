"""Sixteen float32 at a time, as a value that kernels can hold in registers.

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
"""Sixteen floats. +, -, * and / act on each."""

LANES = 16
LINE = 4 * LANES  # bytes

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def padded_rows(rows: int, columns: int) -> Array:
    """A matrix of zeros whose rows are whole vectors, and start on cache lines."""
    width = -(-columns // LANES) * LANES
    flat = np.zeros(rows * width + LANES, np.float32)
    skip = -flat.ctypes.data % LINE // 4
    return flat[skip : skip + rows * width].reshape(rows, width)


def _call(builder: Any, name: str, *values: Any) -> Any:
    shape = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v16f32"), values
    )


def _lanewise(count: int, build: Callable[..., Any]) -> Any:
    """The signature and code of an operation from `count` vectors to one."""
    return _LANES(*[_LANES] * count), lambda _, builder, __, values: build(builder, *values)


@operation
def load(_: Any, place: Any) -> Any:
    """The floats at an address."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], _FLOATS.as_pointer()), align=4)

    return _LANES(types.int64), build


@operation
def store(_: Any, place: Any, value: Any) -> Any:
    """Write floats to an address."""

    def build(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[1], builder.inttoptr(values[0], _FLOATS.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.void(types.int64, _LANES), build


@operation
def splat(_: Any, number: Any) -> Any:
    """One number in every lane."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INDICES(None))

    return _LANES(types.float32), build


@operation
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c"""
    return _lanewise(3, lambda builder, *values: _call(builder, "fmuladd", *values))


@operation
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(1, lambda builder, value: _call(builder, "sqrt", value))


@operation
def clip(_: Any, a: Any, limit: Any) -> Any:
    """`a` kept from -limit to limit."""

    def build(builder: Any, value: Any, high: Any) -> Any:
        low = builder.fneg(high)
        value = builder.select(builder.fcmp_ordered("<", value, high), value, high)
        return builder.select(builder.fcmp_ordered(">", value, low), value, low)

    return _lanewise(2, build)


@operation
def fold(_: Any, a: Any, b: Any) -> Any:
    """The sums of neighbouring lanes: eight of `a`, then eight of `b`."""

    def build(builder: Any, a: Any, b: Any) -> Any:
        halves = (builder.shuffle_vector(a, b, _INDICES([*range(i, 32, 2)])) for i in (0, 1))
        return builder.fadd(*halves)

    return _lanewise(2, build)


@operation
def total(_: Any, a: Any) -> Any:
    """The sum of all lanes."""

    def build(_: Any, builder: Any, __: Any, values: Any) -> Any:
        value = values[0]
        for step in 8, 4, 2, 1:
            moved = builder.shuffle_vector(value, value, _INDICES([i ^ step for i in range(LANES)]))
            value = builder.fadd(value, moved)
        return builder.extract_element(value, ir.IntType(32)(0))

    return types.float32(_LANES), build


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
        return _lanewise(2, lambda builder, *values: getattr(builder, instruction)(*values))

    def choose(a, b):  # type: ignore[no-untyped-def]  # Numba compares the two signatures
        return (lambda a, b: apply(a, b)) if a == b == _LANES else None

    overload(symbol, jit_options={"forceinline": True, "_nrt": False})(choose)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
