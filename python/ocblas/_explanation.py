"""What a call would run."""

from typing import Any, NamedTuple

from ocblas._errors import Error
from ocblas._program import Spec, add_label, parsed


class Launch(NamedTuple):
    """This is one launch of a kernel."""

    kernel: str
    summary: str
    blocks: int
    block_threads: int


class Explanation(NamedTuple):
    """These are a call's launches, in order, and the scratch that they need."""

    launches: tuple[Launch, ...]
    scratch_bytes: int

    @property
    def kernels(self) -> tuple[str, ...]:
        """These are the launches' kernels, by the names that a profiler shows."""
        return tuple(launch.kernel for launch in self.launches)

    def __str__(self) -> str:
        count = len(self.launches)
        heading = (
            f"{count} launch{'' if count == 1 else 'es'}, {self.scratch_bytes} bytes of scratch"
        )
        lines = (
            f"  {each.kernel}: {each.blocks} x {each.block_threads} threads; {each.summary}"
            for each in self.launches
        )
        return "\n".join([heading, *lines])


def explain(spec: Spec, values: dict[str, Any]) -> tuple[Explanation, str]:
    """Returns the launches, and the text of their kernels."""
    program = parsed(spec)[0]
    try:
        rows, scratch_bytes = program.explain(values)
    except Error as error:
        add_label(error, spec)
        raise
    launches = tuple(Launch(*row[:4]) for row in rows)
    return Explanation(launches, scratch_bytes), "".join(row[4] for row in rows)
