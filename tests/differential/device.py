"""Runs a case through libocblas.so, on the GPU or the simulator."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from cases import Buffer, Case
from formats import DTYPES

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from binding import CallError as CallError
from binding import Ocblas as Ocblas
from binding import Tensor as Tensor
from binding import argument as argument

ARENA_BYTES = 32 << 20
ALIGNMENT = 256


class Device:
    def __init__(self, library: Path, kind: str) -> None:
        os.environ["OCBLAS_DEVICE"] = self.kind = kind
        self.ocblas = Ocblas(library)
        self.arena = self.ocblas.allocate(ARENA_BYTES)

    def run(self, case: Case, parsed: Any = None) -> dict[str, Buffer]:
        """Returns every tensor as the run left it, with its gaps. Raises CallError."""
        # One copy each way matters when many processes take turns on a GPU.
        places, size = {}, 0
        for name, buffer in case.tensors.items():
            places[name] = slice(size, size + buffer.memory.nbytes)
            size += -(-buffer.memory.nbytes // ALIGNMENT) * ALIGNMENT
        image = np.zeros(size, np.uint8)
        arguments: dict[str, Tensor | float] = dict(case.scalars)
        for name, buffer in case.tensors.items():
            image[places[name]] = buffer.memory.view(np.uint8)
            arguments[name] = describe(buffer, self.arena + places[name].start)

        expr = parsed or self.ocblas.parse(case.text)
        try:
            self.ocblas.call("memcpy", self.arena, image.ctypes.data, size)
            self.ocblas.check(self.ocblas.bind_run(expr, **arguments)())
            self.ocblas.call("memcpy", image.ctypes.data, self.arena, size)
        finally:
            if not parsed:
                self.ocblas.library.ocblas_expr_destroy(expr)
        return {
            name: replace(buffer, memory=image[places[name]].view(buffer.memory.dtype))
            for name, buffer in case.tensors.items()
        }


def describe(buffer: Buffer, base: int) -> Tensor:
    data = base + buffer.offset * buffer.memory.itemsize
    dtype, rank = DTYPES.index(buffer.dtype), len(buffer.shape)
    return Tensor(data, base, buffer.memory.nbytes, dtype, rank, buffer.shape, buffer.strides)


def suite_device(library: Path) -> Device:
    """Takes the device that OCBLAS_DEVICE names, or else the GPU if there is one."""
    asked = os.environ.get("OCBLAS_DEVICE")
    try:
        return Device(library, asked or "cuda")
    except CallError as error:
        if asked or error.status != "NO_DEVICE":
            raise
        return Device(library, "sim")
