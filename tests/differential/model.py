"""Works out what a text must give, with Python's own parser and NumPy's arithmetic.

Every step is also made in plain NumPy, from the same operands. A step that gives anything else must
name a row of the table in docs/expressions.md, or the model itself fails.
"""

import ast
import math
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import plain
from cases import Buffer, Case
from elementwise import FUNCTIONS, RULES
from formats import HALVES, INTEGERS, Array
from reductions import broadcast_axes, picked_axis, reduced, softmax, tensor_axes, with_axes
from values import CARRIED_IN, WHOLE, Axes, RefusalError, Row, Value, cast, padded, scalar

SYMBOLS: dict[type, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%"},
    **{ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.LShift: "<<", ast.RShift: ">>"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.Pow: "**", ast.USub: "neg", ast.Invert: "~", ast.Not: "not"},
    **{ast.And: "and", ast.Or: "or"},
}
KEEPING_TRUTH = ("where", "min", "max", "*", "abs", *plain.ROUNDINGS)
CONSTANTS = {"pi": math.pi, "inf": math.inf, "nan": math.nan}


class UnlistedDepartureError(AssertionError):
    pass


def matches(value: Value, array: Array, leeway: float = 1) -> Array:
    """Says which elements of an array of the value's own type the value allows."""
    if not value.is_real:
        return np.asarray((value.array == array) | (value.slack > 0))
    wanted, got = value.array.astype(np.longdouble), array.astype(np.longdouble)
    is_same = (wanted == got) & (np.signbit(wanted) == np.signbit(got))
    is_near = (value.slack > 0) & (np.abs(wanted - got) <= leeway * value.slack)
    return np.asarray(
        is_same | (np.isnan(wanted) & np.isnan(got)) | is_near | np.isinf(value.slack)
    )


def check_store(value: Value, output: Buffer) -> None:
    if output.dtype in INTEGERS and not value.is_real:
        for choice in value.choices:
            cast(scalar(choice, is_literal=True), output.dtype, set())
    sizes = zip(value.shape[::-1], output.shape[::-1], strict=False)
    if len(output.shape) >= value.axes.rank and any(own not in (1, its) for own, its in sizes):
        raise RefusalError("the value does not broadcast to the output")


class Model:
    def __init__(self, case: Case) -> None:
        self.case = case
        self.assigned: dict[str, Value] = {}
        self.target = Axes(0)
        # These are the rows by which some step did give another answer than NumPy.
        self.departures: set[Row] = set()

    def run(self) -> dict[str, Value]:
        """Returns every assigned name's value. Raises RefusalError if ocblas must refuse."""
        try:
            if re.search(r"\^ *(?!0x)[0-9.]", self.case.text):
                raise RefusalError("'^' is before a decimal literal", Row.SLIPS)
            with np.errstate(all="ignore"):
                for statement in ast.parse(self.case.text).body:
                    self.execute(statement)
        except RefusalError as refusal:
            self.departures |= {refusal.row} if refusal.row else set()
            raise
        return self.assigned

    def execute(self, statement: ast.stmt) -> None:
        output = self.case.tensors.get(ast.unparse(statement).split()[0])
        self.target = tensor_axes(len(output.shape), output.view()) if output else Axes(0)
        match statement:
            case ast.Assign([ast.Name(name)], right):
                value = self.evaluate(right)
            case ast.AugAssign(ast.Name(name), op, right):
                value = self.apply(SYMBOLS[type(op)], [self.read(name), self.evaluate(right)])
            case _:
                raise NotImplementedError(ast.unparse(statement))
        if name in self.case.tensors:
            check_store(value, self.case.tensors[name])
            value = self.apply(self.case.tensors[name].dtype, [value])
            value = replace(value, axes=tensor_axes(value.axes.rank, value.array, value.axes.kept))
        self.assigned[name] = value

    def read(self, name: str) -> Value:
        if name in self.assigned:
            return self.assigned[name]
        if name in CONSTANTS:
            return scalar(CONSTANTS[name], is_literal=True)
        if name in self.case.scalars:
            return scalar(self.case.scalars[name], is_literal=False)
        buffer = self.case.tensors[name]
        if buffer.dtype in HALVES:
            self.departures.add(Row.HALVES)
        array = padded(buffer.values()).astype(CARRIED_IN[buffer.dtype])
        return Value(buffer.dtype, array, axes=tensor_axes(len(buffer.shape), array))

    def evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant(number):
                return scalar(number, is_literal=True)
            case ast.Name(name):
                return self.read(name)
            case ast.UnaryOp(unary, operand):
                return self.apply(SYMBOLS[type(unary)], [self.evaluate(operand)])
            case ast.BinOp(left, op, right):
                return self.apply(SYMBOLS[type(op)], [self.evaluate(left), self.evaluate(right)])
            case ast.BoolOp(logic, operands):
                return self.fold(SYMBOLS[type(logic)], [self.evaluate(each) for each in operands])
            case ast.Compare(first, ops, others):
                return self.compare([SYMBOLS[type(each)] for each in ops], [first, *others])
            case ast.Call(ast.Name(name), arguments, keywords):
                values = [self.evaluate(each) for each in arguments]
                options = {each.arg: ast.literal_eval(each.value) for each in keywords}
                if name == "softmax":
                    axis = picked_axis(values[0], options.get("axis", -1), self.target)
                    return softmax(values[0], axis or 0)
                if name in plain.REDUCTIONS and len(values) == 1:
                    return self.reduce(
                        name, values[0], options.get("axis"), options.get("keepdims")
                    )
                return self.apply(name, values)
        raise NotImplementedError(ast.unparse(node))

    def fold(self, name: str, values: list[Value]) -> Value:
        return reduce(lambda a, b: self.apply(name, [a, b]), values)

    def compare(self, names: list[str], operands: list[ast.expr]) -> Value:
        if len(names) > 1 and any(map(self.is_unbracketed_bitwise, operands)):
            raise RefusalError("a bit operation is inside a chain of comparisons", Row.SLIPS)
        values = [self.evaluate(each) for each in operands]
        return self.fold("and", [self.apply(n, values[i : i + 2]) for i, n in enumerate(names)])

    def is_unbracketed_bitwise(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.BinOp) or SYMBOLS[type(node.op)] not in ("&", "|", "^"):
            return False
        line = self.case.text.splitlines()[node.lineno - 1]
        return line[node.col_offset - 1] + line[node.end_col_offset :][:1] != "()"

    def apply(self, name: str, values: list[Value]) -> Value:
        axes = broadcast_axes(values)
        value = self.audited(
            name, partial(RULES[name], name, values), partial(plain.elementwise, name, values)
        )
        if name in plain.CASTS:
            return replace(value, axes=axes)
        return replace(
            value,
            axes=axes,
            is_truth=name in KEEPING_TRUTH
            and all(each.is_bool for each in values[name == "where" :]),
            is_scalar=all(each.is_scalar for each in values),
            is_literal=all(each.is_literal for each in values),
            has_function=name in ("/", "div", "**", *FUNCTIONS)
            or (name in ("*", "neg") and any(each.has_function for each in values)),
        )

    def reduce(self, name: str, value: Value, given: int | None, keepdims: bool | None) -> Value:
        axis = picked_axis(value, given, self.target)
        result = self.audited(
            name,
            partial(reduced, name, value, axis),
            partial(plain.REDUCTIONS[name], value.array, axis, keepdims=True),
        )
        if keepdims is None and value.axes.rank > 0:
            self.departures.add(Row.KEPT_AXES)
        return with_axes(result, value.axes, axis, keepdims)

    def audited(
        self, name: str, rule: Callable[[set[Row]], Value], in_numpy: Callable[[], Array]
    ) -> Value:
        try:
            answer = in_numpy()
        except plain.NO_ANSWER:
            return rule(set())
        rows: set[Row] = set()
        try:
            value = rule(rows)
        except RefusalError as refusal:
            if refusal.row is None:
                raise UnlistedDepartureError(f"NumPy allows {name} where {refusal}") from None
            raise
        # NumPy's own functions and sums are less accurate than the bounds that ocblas is held to.
        is_same_type = value.dtype == WHOLE or value.array.dtype == answer.dtype
        if not is_same_type or not matches(value, answer, leeway=64).all():
            if not rows:
                raise UnlistedDepartureError(f"no row says why {name} differs from NumPy's")
            self.departures |= rows
        return value
