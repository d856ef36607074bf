"""Starts a module that uses PyTorch as its peer; pytorch.hpp has the other side.

Usage: with_pytorch.py MODULE [ARGUMENT...]
"""

import ctypes
import importlib.util
import os
import sys
import traceback
from typing import Any

NO_SUCH_OPERATION = -1.0
FAILED = -2.0


class PeerCall(ctypes.Structure):
    _fields_ = (
        ("op", ctypes.c_char_p),
        ("dtype", ctypes.c_char_p),
        ("n", ctypes.c_int64),
        ("inputs", ctypes.c_void_p * 3),
        ("s", ctypes.c_double),
        ("t", ctypes.c_double),
        ("out", ctypes.c_void_p),
        ("repeats", ctypes.c_int64),
    )


Peer = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.POINTER(PeerCall))


def make_peer() -> Any:
    if importlib.util.find_spec("torch") is None:
        print("PyTorch is not installed, so its figures are left out.", flush=True)
        return None
    import pytorch_fusions
    import pytorch_operations
    import pytorch_programs

    print(f"Beside PyTorch {pytorch_operations.VERSION}", flush=True)

    def peer(pointer: Any) -> float:
        call = pointer.contents
        family, _, name = call.op.decode().partition(" ")
        arrays = [address for address in (*call.inputs, call.out) if address is not None]
        try:
            if family == "cupy":
                seconds = pytorch_fusions.cupy_first_result(name, call.s, call.n, arrays)
                return NO_SUCH_OPERATION if seconds is None else seconds
            if family == "program":
                work = pytorch_programs.program(name, call.n, tuple(arrays))
                return pytorch_operations.seconds_each(work, call.repeats)
            if family == "compiled":
                dtype = call.dtype.decode()
                fused = pytorch_fusions.compiled(name, dtype, call.n, int(call.s), arrays)
                return pytorch_operations.seconds_each(fused, call.repeats)
            operation = pytorch_operations.bind(
                call.op.decode(), call.dtype.decode(), call.n, list(call.inputs), call.s, call.t
            )
            if operation is None:
                return NO_SUCH_OPERATION
            if call.repeats > 0:
                return pytorch_operations.seconds_each(operation, call.repeats)
            pytorch_operations.store(operation, call.dtype.decode(), call.n, call.out)
        except Exception as error:  # ctypes would print it, and return 0 as if all were well
            if "without overflow" in str(error):  # PyTorch wants scalars to fit the arrays' type
                return NO_SUCH_OPERATION
            traceback.print_exc()
            return FAILED
        return 0.0

    return Peer(peer)


def main() -> int:
    arguments = [os.fsencode(argument) for argument in sys.argv[1:]]
    module = ctypes.CDLL(os.path.abspath(sys.argv[1]))
    argv = (ctypes.c_char_p * len(arguments))(*arguments)
    return int(module.ocblas_main(len(arguments), argv, make_peer()))


if __name__ == "__main__":
    sys.exit(main())
