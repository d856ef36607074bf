"""The one way by which every function, operator and expression runs."""

import re
import sys
from functools import lru_cache
from typing import Any, NamedTuple

from ocblas import _core
from ocblas._errors import ArgumentError, BadIndexError, Error, Status

# A bare value goes by this name, which no text can spell, if the text has its own `out`.
_BARE = "the result"


class Spec(NamedTuple):
    """This says what to run. It holds only text, so that torch.compile can keep it in a graph."""

    # Errors begin with this.
    label: str
    source: str
    # One name gives one result, and a tuple gives a tuple.
    returns: str | tuple[str, ...] = ()
    cuda_functions: str | None = None
    # These names hold results of `div`, which must not be integers.
    quotients: tuple[str, ...] = ()
    # A traced function writes this, with its values for the braces. Users' texts have none.
    template: str | None = None
    # Each pair is the value of an operator such as +=, and what that replaces.
    updates: tuple[tuple[str, str], ...] = ()


class Names(NamedTuple):
    """These are the names that a program has once it is parsed."""

    assigned: tuple[str, ...]
    returns: tuple[str, ...]
    is_single: bool


def _with_copies(spec: Spec, program: _core.Program, returns: list[str]) -> _core.Program:
    """Returns a copy of each name that is assigned twice, and changes `returns` to match.

    An output would round the name's earlier values to the type of its last.
    """
    variables = program.variables()
    taken = {name for name, _, _ in variables}
    copies = ""
    for name, is_input, assignments in variables:
        if name in returns and assignments > 1 and not is_input:
            copy = name
            while copy in taken:
                copy += "_"
            taken.add(copy)
            copies += f"\n{copy} = {name}"
            returns[:] = [copy if each == name else each for each in returns]
    return _core.Program(spec.source + copies, spec.cuda_functions, _BARE) if copies else program


def _parse(spec: Spec) -> tuple[_core.Program, Names]:
    try:
        "".join([spec.source, spec.cuda_functions or "", *spec.returns]).encode()
    except UnicodeEncodeError:
        raise ArgumentError("the text is not valid Unicode") from None
    program = _core.Program(spec.source, spec.cuda_functions, _BARE)
    names = [name for name, _, _ in program.variables()]
    is_single = isinstance(spec.returns, str)
    returns = [spec.returns] if isinstance(spec.returns, str) else list(spec.returns)
    if _BARE not in names:
        program = _with_copies(spec, program, returns)
    elif returns:
        raise ArgumentError("the text ends in a bare value; assign it, and name it in returns")
    elif "out" in names:
        returns, is_single = [_BARE], True
    else:
        program = _core.Program(spec.source, spec.cuda_functions, "out")
        returns, is_single = ["out"], True
    program.set_results(returns, is_single)
    program.set_checks(spec.quotients, spec.updates)
    assigned = tuple(name for name, _, assignments in program.variables() if assignments > 0)
    return program, Names(assigned, tuple(returns), is_single)


def add_label(error: Error, spec: Spec) -> None:
    message = error.args[0]
    if spec.template is not None:
        message = re.sub(r"^line 1(, column \d+)?: ", "", message)
    message = message.replace(
        "bind a tensor to it", "give it an array, or name it in Expr's returns,"
    )
    if error.status == Status.OVERLAP:
        message += "; take a new result, or pass a copy"
    error.args = (f"{spec.label}: {message}",)


@lru_cache(maxsize=1024)
def parsed(spec: Spec) -> tuple[_core.Program, Names]:
    try:
        return _parse(spec)
    except Error as error:
        add_label(error, spec)
        raise


def is_compiling() -> bool:
    """Returns true while torch.compile reads the caller's code."""
    probe = getattr(sys.modules.get("torch.compiler"), "is_dynamo_compiling", None)
    return probe is not None and probe()


def _is_in_dispatch_mode(values: dict[str, Any]) -> bool:
    """Returns true if PyTorch shows each operator to a tracer, as make_fx and torch.export do."""
    torch = sys.modules.get("torch")
    return (
        torch is not None
        and hasattr(torch.library, "register_fake")
        and torch._C._len_torch_dispatch_stack() > 0
        and any(isinstance(each, torch.Tensor) for each in values.values())
        and all(isinstance(each, torch.Tensor | int | float | complex) for each in values.values())
    )


def run(spec: Spec, values: dict[str, Any], out: Any = None) -> Any:
    if out is not None:
        values["out"] = out
    if is_compiling():
        from ocblas import _torch_ops

        return _torch_ops.call(spec, values)
    program = parsed(spec)[0]
    try:
        result = program.run(values)
    except BadIndexError:
        raise
    except Error as error:
        if _is_in_dispatch_mode(values):
            from ocblas import _torch_ops

            return _torch_ops.call(spec, values)
        add_label(error, spec)
        raise
    if result is NotImplemented:
        from ocblas import _trace

        return _trace.record(spec, values)
    return result
