"""The operators that Arrays and traced values share."""

from collections.abc import Callable
from typing import Any

from ocblas._functions import Reductions
from ocblas._named import cast, named
from ocblas._program import Spec, run

_Binary = Callable[[Any, Any], Any]


def _spec(symbol: str, template: str) -> Spec:
    return named("", template)._replace(label=f"ocblas, in {symbol}")


def _unary(symbol: str, template: str) -> Callable[[Any], Any]:
    spec = _spec(symbol, template)
    return lambda self: run(spec, {"a": self})


def _binary(symbol: str) -> tuple[_Binary, _Binary, _Binary]:
    """Returns an operator's plain, reflected and in-place methods."""
    spec = _spec(f"a {symbol} b", f"{{a}} {symbol} {{b}}")
    update = spec._replace(label=f"ocblas, in a {symbol}= b", updates=(("out", "out"),))
    return (
        lambda self, other: run(spec, {"a": self, "b": other}),
        lambda self, other: run(spec, {"a": other, "b": self}),
        lambda self, other: run(update, {"a": self, "b": other}, self),
    )


def _equality(symbol: str) -> _Binary:
    compare = _binary(symbol)[0]
    return lambda self, other: (
        NotImplemented if other is None or isinstance(other, str) else compare(self, other)
    )


COPY = _spec("an assignment", "{value}")
_SQUARE = _spec("a ** b", "{a} ** 2")


class Operators(Reductions):
    """The operators mean what they do in an expression."""

    __slots__ = ()
    # NumPy's and CuPy's operators then give way to these.
    __array_ufunc__ = None

    __add__, __radd__, __iadd__ = _binary("+")
    __sub__, __rsub__, __isub__ = _binary("-")
    __mul__, __rmul__, __imul__ = _binary("*")
    __truediv__, __rtruediv__, __itruediv__ = _binary("/")
    __floordiv__, __rfloordiv__, __ifloordiv__ = _binary("//")
    __mod__, __rmod__, __imod__ = _binary("%")
    _power, __rpow__, __ipow__ = _binary("**")
    __and__, __rand__, __iand__ = _binary("&")
    __or__, __ror__, __ior__ = _binary("|")
    __xor__, __rxor__, __ixor__ = _binary("^")
    __lshift__, __rlshift__, __ilshift__ = _binary("<<")
    __rshift__, __rrshift__, __irshift__ = _binary(">>")
    __matmul__, __rmatmul__, __imatmul__ = _binary("@")
    __lt__ = _binary("<")[0]
    __le__ = _binary("<=")[0]
    __gt__ = _binary(">")[0]
    __ge__ = _binary(">=")[0]
    __eq__ = _equality("==")
    __ne__ = _equality("!=")
    __neg__ = _unary("-a", "-{a}")
    __pos__ = _unary("+a", "+{a}")
    __invert__ = _unary("~a", "~{a}")
    __abs__ = _unary("abs(a)", "abs({a})")
    conj = conjugate = _unary("conj(a)", "conj({a})")

    def __pow__(self, other: Any) -> Any:
        # Only a literal 2 squares an integer exactly.
        is_two = type(other) is int and other == 2
        return run(_SQUARE, {"a": self}) if is_two else self._power(other)

    def astype(self, dtype: Any) -> Any:
        """Returns the values as another type, as `ocblas.cast` does."""
        return cast(self, dtype)
