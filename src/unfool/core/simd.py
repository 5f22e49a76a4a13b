"""Eight floats that numba kernels treat as one.

An elastic distance is a chain in which each cell waits for the last, so compilers cannot vectorise it.
Eight pairs of series are eight independent chains, and eight features are eight cuts of a tree. LLVM maps
the type onto whatever vector registers the processor has, and every operation rounds as its scalar form does,
so results are the same on any machine.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)

# Kernels call these without their first argument, which type checkers cannot know.
intrinsic: Callable[[Any], Any] = extending.intrinsic


def aligned(n_lines: int) -> np.ndarray:
    """An empty (line, WIDTH) array in which no line straddles two of the cache's."""
    room = np.empty((n_lines + 1) * WIDTH)
    return room[-room.ctypes.data // 8 % WIDTH :][: n_lines * WIDTH].reshape(n_lines, WIDTH)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _define(function: Any, result: Any, arguments: tuple[Any, ...], build: Callable[..., Any]) -> None:
    """Teach numba a function on lanes. `build` takes LLVM's builder and the arguments' values."""

    def unary(a: Any) -> Any:
        return result if (a,) == arguments else None

    def binary(a: Any, b: Any) -> Any:
        return result if (a, b) == arguments else None

    type_callable(function)(lambda context: unary if len(arguments) == 1 else binary)
    lower_builtin(function, *arguments)(lambda context, builder, signature, values: build(builder, *values))


def _absolute(builder: Any, a: Any) -> Any:
    bits = ir.VectorType(ir.IntType(64), WIDTH)
    return builder.bitcast(builder.and_(builder.bitcast(a, bits), bits([(1 << 63) - 1] * WIDTH)), _VECTOR)


def _any_within(builder: Any, a: Any, b: Any) -> Any:
    flags = builder.bitcast(builder.fcmp_ordered("<=", a, b), ir.IntType(WIDTH))
    return builder.icmp_unsigned("!=", flags, flags.type(0))


_TWO = (_LANES, _LANES)
_define(operator.add, _LANES, _TWO, lambda builder, a, b: builder.fadd(a, b))
_define(operator.sub, _LANES, _TWO, lambda builder, a, b: builder.fsub(a, b))
_define(operator.mul, _LANES, _TWO, lambda builder, a, b: builder.fmul(a, b))
_define(operator.truediv, _LANES, _TWO, lambda builder, a, b: builder.fdiv(a, b))
_define(abs, _LANES, (_LANES,), _absolute)


@intrinsic
def least(typing: Any, a: Any, b: Any) -> Any:
    """The smaller, of lanes or of floats, in one instruction."""
    return a(a, a), lambda _, builder, __, v: builder.select(builder.fcmp_ordered("<", *v), *v)


@intrinsic
def most(typing: Any, a: Any, b: Any) -> Any:
    return _LANES(*_TWO), lambda _, builder, __, v: builder.select(builder.fcmp_ordered(">", *v), *v)


@intrinsic
def any_within(typing: Any, values: Any, limits: Any) -> Any:
    """Whether some lane's value is at most its limit."""
    return types.boolean(*_TWO), lambda _, builder, __, v: _any_within(builder, *v)


@intrinsic
def where_within(typing: Any, values: Any, limits: Any, inside: Any, outside: Any) -> Any:
    """`inside` in the lanes whose value is at most its limit, and `outside` in the others."""
    return _LANES(*_TWO, *_TWO), lambda _, builder, __, v: builder.select(builder.fcmp_ordered("<=", *v[:2]), *v[2:])


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """The number in every lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float64), build


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [builder.mul(values[1], values[1].type(WIDTH))]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, line: Any) -> Any:
    """One line of a contiguous float64 array of shape (lines, WIDTH). Bounds are not checked."""
    return _LANES(array, types.intp), lambda c, builder, s, v: builder.load(_address(c, builder, s, v), align=8)


@intrinsic
def load_from(typing: Any, array: Any, start: Any) -> Any:
    """The values from any position of a contiguous float64 array on. Bounds are not checked."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, values[0]).data
        return builder.load(builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer()), align=8)

    return _LANES(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, line: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return types.void(array, types.intp, _LANES), build
