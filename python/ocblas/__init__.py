"""Fused GPU kernels for PyTorch, CuPy and JAX arrays, with only the NVIDIA driver.

    y = ocblas.gelu(x)
    y = ocblas.eval("gelu(x + bias) * scale", x=x, bias=b, scale=0.5)

Without a GPU, set OCBLAS_DEVICE=sim and use `ocblas.asarray`.
"""

from ocblas import _core
from ocblas._array import Array as Array
from ocblas._creation import asarray as asarray
from ocblas._creation import empty as empty
from ocblas._errors import ArgumentError as ArgumentError
from ocblas._errors import BadIndexError as BadIndexError
from ocblas._errors import Error as Error
from ocblas._errors import Status as Status
from ocblas._explanation import Explanation as Explanation
from ocblas._explanation import Launch as Launch
from ocblas._expr import Expr as Expr
from ocblas._expr import eval as eval
from ocblas._functions import *  # noqa: F403
from ocblas._fuse import Fused as Fused
from ocblas._fuse import fuse as fuse
from ocblas._graph import Graph as Graph
from ocblas._graph import capture as capture
from ocblas._indexing import arange as arange
from ocblas._indexing import argtopk as argtopk
from ocblas._indexing import concat as concat
from ocblas._indexing import cumsum as cumsum
from ocblas._indexing import reshape as reshape
from ocblas._indexing import topk as topk
from ocblas._indexing import transpose as transpose
from ocblas._indexing import uniform as uniform
from ocblas._installed import install_prefix as install_prefix
from ocblas._named import cast as cast
from ocblas._named import matmul as matmul
from ocblas._runtime import empty_cache as empty_cache
from ocblas._runtime import set_options as set_options
from ocblas._runtime import synchronize as synchronize

__version__ = f"{_core.version() // 10000}.{_core.version() // 100 % 100}.{_core.version() % 100}"
