"""Writes a traced function as the text of an expression."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import count

from ocblas._errors import ArgumentError, Status
from ocblas._program import Spec

# A deeper value gets a name, well within the language's limit on nesting.
_MOST_NESTED = 24
# The language has room for far fewer, but unused values do not count there.
_MOST_NODES = 100_000
_RESERVED = ("pi", "inf", "nan")
_GIVE_REALS = ("abs(", "real(", "imag(", "{a} == ", "{a} != ")
_GIVE_ARRAYS = ("arange(", "concat(", "reshape(", "uniform(")
_GIVE_COMPLEX = ("complex(", "cf32(", "cf64(")


class Node:
    """This is a literal, a parameter, or an operation on earlier nodes."""

    def __init__(self, template: str, operands: dict[str, Node] | None = None) -> None:
        self.template = template
        self.operands = operands or {}
        self.is_parameter = False
        self.is_quotient = False
        # An operator such as += puts the node in this one's place.
        self.replaces: Node | None = None
        # This is int, float or complex if no array has gone into it.
        self.number_type: type | None = None
        # This is text such as "[{k0}] = {value}", for a store to a part of the operand x.
        self.patch = ""
        # So many stores came before it.
        self.epoch = 0

    def text(self, operand_texts: dict[str, str]) -> str:
        return self.template.format(**operand_texts)

    @property
    def is_operator(self) -> bool:
        return bool(self.operands) and not self.template.endswith((")", "]", ".T"))

    def needs_brackets(self, key: str) -> bool:
        is_viewed = key == "x" and self.template.startswith(("{x}[", "{x}."))
        return (self.is_operator or is_viewed) and self.operands[key].is_operator

    def describe(self) -> str:
        """Returns words for a message, which name the parameters that it comes from."""
        if self.is_parameter:
            return repr(self.template)
        names = sorted(repr(node.template) for node in _reachable([self]) if node.is_parameter)
        return f"a value computed from {' and '.join(names) or 'constants'}"


def _reachable(roots: Iterable[Node]) -> set[Node]:
    found: set[Node] = set()
    waiting = list(roots)
    while waiting:
        node = waiting.pop()
        if node not in found:
            found.add(node)
            waiting.extend(node.operands.values())
    return found


class Recording:
    """Holds a function's operations and its stores to parameters, in order."""

    def __init__(self, parameters: Iterable[str]) -> None:
        self._taken = {*parameters, *_RESERVED}
        self._steps: list[tuple[Node, Node | None]] = []
        self._epoch = 0

    @property
    def epoch(self) -> int:
        return self._epoch

    def _fresh(self, stem: str) -> str:
        name = next(each for n in count(1) if (each := f"{stem}{n}") not in self._taken)
        self._taken.add(name)
        return name

    def parameter(self, name: str, number_type: type | None) -> Node:
        node = Node(name if name.isascii() and name not in _RESERVED else self._fresh("argument"))
        node.is_parameter, node.number_type = True, number_type
        return node

    def add(self, template: str, operands: dict[str, Node], is_quotient: bool = False) -> Node:
        if len(self._steps) >= _MOST_NODES:
            raise ArgumentError(
                f"ocblas.fuse: the function makes more than {_MOST_NODES} operations",
                Status.LIMIT_EXCEEDED,
            )
        node = Node(template, operands)
        node.is_quotient, node.epoch = is_quotient, self._epoch
        types = {each.number_type for each in operands.values()}
        if template.startswith("{x}.shape"):
            node.number_type = int
        elif None not in types and not template.startswith(_GIVE_ARRAYS):
            is_whole = types == {int} and " / " not in template and node.is_operator
            node.number_type = int if is_whole else float
            stays_complex = complex in types and not template.startswith(_GIVE_REALS)
            if stays_complex or template.startswith(_GIVE_COMPLEX):
                node.number_type = complex
        self._steps.append((node, None))
        return node

    def store(self, parameter: Node, value: Node) -> None:
        """`value` must be the node that was added last, and nothing else may use it."""
        # An update keeps a name of its own, by which its type is checked.
        if value.replaces is not None:
            value = self.add("{x}", {"x": value})
        self._steps[-1] = (value, parameter)
        self._epoch += 1

    def write(self, label: str, results: list[Node]) -> tuple[Spec, set[Node]]:
        """Returns what to run, which gives a tuple, and the nodes that it needs."""
        targets = {node: target for node, target in self._steps if target is not None}
        # A parameter that was written is returned itself. Any other needs a copy.
        results = [
            node if node.operands or node in targets.values() else self.add("{x}", {"x": node})
            for node in results
        ]
        live = _reachable([*results, *targets, *targets.values()])
        names = {node: target.template for node, target in targets.items()}
        for node in results:
            if node not in names:
                names[node] = node.template if node.is_parameter else self._fresh("result")
        lines = self._lines(live, names)
        in_order = [node for node, _ in self._steps if node in live]
        spec = Spec(
            label,
            "\n".join(lines),
            tuple(names[node] for node in results),
            quotients=tuple(names[node] for node in in_order if node.is_quotient),
            updates=tuple(
                (names[node], names.get(node.replaces, node.replaces.template))
                for node in in_order
                if node.replaces is not None
            ),
        )
        return spec, live

    def _lines(self, live: set[Node], names: dict[Node, str]) -> list[str]:
        """Returns a statement for each node that needs a name, and adds those to `names`."""
        uses = Counter(operand for node in live for operand in node.operands.values())
        # A value must be computed before a store changes what it reads.
        crossing = {
            each for node in live for each in node.operands.values() if each.epoch != node.epoch
        }
        replaced = {node.replaces for node in live}
        inlined: dict[Node, tuple[str, int]] = {}
        lines = []
        for node, _ in self._steps:
            if node not in live:
                continue
            texts, depth = {}, 0
            for key, operand in node.operands.items():
                text, nested = inlined.get(operand, (names.get(operand, operand.template), 0))
                texts[key] = f"({text})" if nested and node.needs_brackets(key) else text
                depth = max(depth, nested)
            is_shared = uses[node] > 1 or node in crossing
            is_checked = node.is_quotient or node.replaces is not None or node in replaced
            if node.patch:
                name = names[node] = names.get(node) or self._fresh("t")
                lines += [f"{name} = {texts['x']}"] * (name != texts["x"])
                lines.append(name + node.patch.format(**texts))
            elif node in names or is_shared or is_checked or depth >= _MOST_NESTED:
                names[node] = names.get(node) or self._fresh("t")
                lines.append(f"{names[node]} = {node.text(texts)}")
            else:
                inlined[node] = (node.text(texts), depth + 1)
        return lines
