"""Sixteen numbers handled as one, inside compiled code.

LLVM does not vectorise loops that look things up in tables, as a renderer's do. This gives numba explicit
vectors of float32, int32 or flags, with Python's operators; a plain number beside one fills every lane.
LLVM maps them to whatever the processor has. Arrays must be contiguous; offsets are flat and unchecked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.types.containers import UniTuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
Lanes = Any  # exists only in compiled code

_BYTE, _INT = ir.IntType(8), ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, element: types.Type) -> None:
        self.element = element
        super().__init__(f"lanes({element})")


FLOATS, INTS, FLAGS = LanesType(types.float32), LanesType(types.int32), LanesType(types.boolean)
_VECTORS = {
    FLOATS: ir.VectorType(ir.FloatType(), WIDTH),
    INTS: ir.VectorType(_INT, WIDTH),
    FLAGS: ir.VectorType(ir.IntType(1), WIDTH),
}


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, _VECTORS[kind])


def _common(*kinds: types.Type) -> LanesType:
    elements = [kind.element if isinstance(kind, LanesType) else kind for kind in kinds]
    if any(isinstance(element, types.Float) for element in elements):
        return FLOATS
    return INTS if any(isinstance(element, types.Integer) for element in elements) else FLAGS


def _shuffle(builder: Any, first: Any, second: Any, order: Any) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT, len(order)), list(order)))


def _convert(context: Any, builder: Any, value: Any, kind: types.Type, target: LanesType) -> Any:
    vector = _VECTORS[target]
    if kind == target:
        return value
    if isinstance(kind, LanesType):
        casts = {INTS: builder.sitofp, FLOATS: builder.fptosi}
        return casts.get(kind, builder.zext if target == INTS else builder.uitofp)(value, vector)
    first = builder.insert_element(vector(None), context.cast(builder, value, kind, target.element), _INT(0))
    return _shuffle(builder, first, first, [0] * WIDTH)


def _define(function: Any, emit: Callable[..., Any], gives_flags: bool = False) -> None:
    """Let a binary `function` take lanes. `emit(builder, is_float, a, b)` writes its instruction."""

    def result_type(a: types.Type, b: types.Type) -> LanesType | None:
        if isinstance(a, LanesType) or isinstance(b, LanesType):
            return FLAGS if gives_flags else _common(a, b)
        return None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = _common(*signature.args)
        operands = (
            _convert(context, builder, *pair, kind) for pair in zip(values, signature.args, strict=True)
        )
        return emit(builder, kind == FLOATS, *operands)

    type_callable(function)(lambda _: result_type)
    for operands in ((LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)):
        lower_builtin(function, *operands)(lower)


def _instruction(for_ints: str, for_floats: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: getattr(builder, for_floats if is_float else for_ints)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, is_float, a, b: (builder.fcmp_ordered if is_float else builder.icmp_signed)(
        sign, a, b
    )


for _name, _for_ints, _for_floats in (
    ("add", "add", "fadd"),
    ("sub", "sub", "fsub"),
    ("mul", "mul", "fmul"),
    ("truediv", "", "fdiv"),
    ("and", "and_", ""),
    ("or", "or_", ""),
    ("lshift", "shl", ""),
    ("rshift", "ashr", ""),
):
    for _form in (f"__{_name}__", f"__i{_name}__"):
        _define(getattr(operator, _form), _instruction(_for_ints, _for_floats))
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}.items():
    _define(getattr(operator, _name), _comparison(_sign), gives_flags=True)


def _choosing(sign: str) -> Any:
    @intrinsic
    def choose(_: Any, a: Any, b: Any) -> Any:
        kind = _common(a, b)

        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            x, y = (_convert(context, builder, *pair, kind) for pair in zip(values, (a, b), strict=True))
            return builder.select(_comparison(sign)(builder, kind == FLOATS, x, y), x, y)

        return kind(a, b), lower

    return choose


# Where the first operand is NaN these give the second, which makes a clamped index safe.
minimum, maximum = _choosing("<"), _choosing(">")


def _unary(operand: LanesType, result: types.Type, emit: Callable[[Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return emit(builder, _convert(context, builder, values[0], value, operand))

        return result(value), lower

    return apply


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _maths(name: str) -> Any:
    return _unary(FLOATS, FLOATS, lambda builder, x: _call(builder, f"llvm.{name}.v{WIDTH}f32", x.type, x))


sqrt, floor, absolute = _maths("sqrt"), _maths("floor"), _maths("fabs")
floats = _unary(FLOATS, FLOATS, lambda _, x: x)
ints = _unary(INTS, INTS, lambda _, x: x)
float_bits = _unary(FLOATS, INTS, lambda builder, x: builder.bitcast(x, _VECTORS[INTS]))
bitmask = _unary(
    FLAGS, types.int64, lambda builder, x: builder.zext(builder.bitcast(x, ir.IntType(WIDTH)), ir.IntType(64))
)


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        operands = (_convert(context, builder, *pair, FLOATS) for pair in zip(values, (a, b, c), strict=True))
        return _call(builder, f"llvm.fmuladd.v{WIDTH}f32", _VECTORS[FLOATS], *operands)

    return FLOATS(a, b, c), lower


@intrinsic
def count_flags(_: Any, flags: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.zext(builder.ctpop(builder.bitcast(values[0], ir.IntType(WIDTH))), _INT)

    return types.int32(flags), lower


@intrinsic
def lane_numbers(_: Any) -> Any:
    return INTS(), lambda *_: ir.Constant(_VECTORS[INTS], list(range(WIDTH)))


@intrinsic
def where(_: Any, flags: Any, a: Any, b: Any) -> Any:
    kind = _common(a, b)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        options = (_convert(context, builder, *pair, kind) for pair in zip(values[1:], (a, b), strict=True))
        return builder.select(values[0], *options)

    return kind(flags, a, b), lower


def _pointer(context: Any, builder: Any, kind: Any, array: Any, offset: Any, count: int = WIDTH) -> Any:
    element = builder.gep(context.make_array(kind)(context, builder, array).data, [offset])
    return builder.bitcast(element, ir.VectorType(context.get_data_type(kind.dtype), count).as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, array, *values), align=4)

    return _common(array.dtype)(array, types.intp), lower


@intrinsic
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        vector = _convert(context, builder, values[2], value, _common(array.dtype))
        builder.store(vector, _pointer(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, value), lower


@intrinsic
def store_square(_: Any, array: Any, offset: Any, stride: Any, value: Any) -> Any:
    """Store the lanes as four rows of four, `stride` apart."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        data, start, step, vector = values
        for row in range(0, WIDTH, 4):
            four = _shuffle(builder, vector, vector, range(row, row + 4))
            if array.dtype == types.uint8:
                four = builder.trunc(four, ir.VectorType(_BYTE, 4))
            builder.store(four, _pointer(context, builder, array, data, start, 4), align=1)
            start = builder.add(start, step)

    return types.void(array, types.intp, types.intp, value), lower


@intrinsic
def store_three_bytes(_: Any, array: Any, offset: Any, value: Any) -> Any:
    """Store the three low bytes of every lane, side by side."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        every = builder.bitcast(values[2], ir.VectorType(_BYTE, 4 * WIDTH))
        kept = _shuffle(builder, every, every, [byte for byte in range(4 * WIDTH) if byte % 4 < 3])
        builder.store(kept, _pointer(context, builder, array, values[0], values[1], 3 * WIDTH), align=1)

    return types.void(array, types.intp, INTS), lower


@intrinsic
def store_chosen(_: Any, array: Any, offset: Any, value: Any, flags: Any) -> Any:
    """Store the flagged lanes side by side, and return the offset after them."""
    kind = _common(array.dtype)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        data, start, vector, chosen = values
        target = builder.gep(context.make_array(array)(context, builder, data).data, [start])
        name = f"llvm.masked.compressstore.v{WIDTH}{'f32' if kind == FLOATS else 'i32'}"
        _call(builder, name, ir.VoidType(), _convert(context, builder, vector, value, kind), target, chosen)
        count = builder.ctpop(builder.bitcast(chosen, ir.IntType(WIDTH)))
        return builder.add(start, builder.zext(count, start.type))

    return types.intp(array, types.intp, value, flags), lower


@intrinsic
def permute(_: Any, value: Any, order: Any) -> Any:
    """Lane i of the result is lane `order[i]` of `value`."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        result = values[0]
        for lane in map(_INT, range(WIDTH)):
            picked = builder.extract_element(values[0], builder.extract_element(values[1], lane))
            result = builder.insert_element(result, picked, lane)
        return result

    return value(value, INTS), lower


class _VolatileLoad(ir.LoadInstr):
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load", "load volatile", 1)


@intrinsic
def gather(_: Any, array: Any, offsets: Any, shift: Any) -> Any:
    """Four lanes values: the elements 0, 1, 2 and 3 places after each lane's `offsets + shift`.

    Short loads and a transposition cost less than even one of the processor's own gathers.
    """
    result = UniTuple(_common(array.dtype), 4)

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        # Reading the offsets back from memory is quicker than taking them out of a register one by one.
        spilled = cgutils.alloca_once(builder, _VECTORS[INTS])
        builder.store(values[1], spilled)

        def run(lane: int) -> Any:
            offset = builder.load(builder.gep(builder.bitcast(spilled, _INT.as_pointer()), [_INT(lane)]))
            offset.__class__ = _VolatileLoad  # llvmlite has no way to ask for one
            start = builder.add(builder.zext(offset, values[2].type), values[2])
            return builder.load(_pointer(context, builder, array, values[0], start, 4), align=4)

        def join(a: Any, b: Any) -> Any:
            return _shuffle(builder, a, b, range(2 * a.type.count))

        def weave(a: Any, b: Any, picks: tuple[int, ...]) -> Any:
            return _shuffle(builder, a, b, [start + pick for start in range(0, WIDTH, 4) for pick in picks])

        rows = [join(join(run(k), run(k + 4)), join(run(k + 8), run(k + 12))) for k in range(4)]
        halves = [
            [weave(rows[k], rows[k + 1], picks) for k in (0, 2)] for picks in ((0, 16, 1, 17), (2, 18, 3, 19))
        ]
        columns = [weave(a, b, picks) for a, b in halves for picks in ((0, 1, 16, 17), (2, 3, 18, 19))]
        return context.make_tuple(builder, result, columns)

    return result(array, INTS, types.intp), lower
