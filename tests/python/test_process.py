"""Importing, threads, forks, exit, and the rest of the wheel."""

import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest
from support import IS_SIMULATED, run_python

import ocblas
from ocblas import asarray

ROOT = Path(__file__).parents[2]


def test_importing_and_parsing_touch_no_driver_and_no_framework():
    code = """
        import sys, ocblas
        ocblas.Expr("y = x")
        ocblas.fuse(lambda x: x + 1).source
        print({"numpy", "torch", "cupy", "jax"} & set(sys.modules))
        print("libcuda" in open("/proc/self/maps").read())
    """
    assert run_python(code, OCBLAS_DEVICE="no such device").split() == ["set()", "False"]
    assert ocblas.__version__ == version("ocblas")


def test_without_a_gpu_the_error_names_the_simulator():
    code = """
        import ocblas, os
        try:
            ocblas.asarray([1.0])
        except ocblas.Error as error:
            print(error.status.name, error)
        os.environ["OCBLAS_DEVICE"] = "sim"
        assert ocblas.asarray([1.0]).item() == 1
    """
    output = run_python(code, OCBLAS_DEVICE="cuda", CUDA_VISIBLE_DEVICES="")
    assert output.startswith("NO_DEVICE") and "OCBLAS_DEVICE=sim" in output


def test_children_forked_before_the_first_use_work():
    code = """
        import multiprocessing, ocblas
        def double(n):
            return (ocblas.asarray(n) * 2).item()
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(double, [1, 2]), double(3))
    """
    assert run_python(code) == "[2, 4] 6"


def test_threads_share_functions_with_their_own_shapes():
    fused = ocblas.fuse(lambda x, k: ((x + k) @ x).sum())

    def work(n):
        x = asarray(np.ones((n, n)))
        graph = ocblas.capture(lambda: fused(x, 0))
        graph.launch()
        return [graph.result.item()] + [fused(x, k).item() for k in range(20)]

    with ThreadPoolExecutor(4) as pool:
        for n, results in enumerate(pool.map(work, range(1, 9)), 1):
            assert results == [n**3] + [(1 + k) * n**3 for k in range(20)]


def test_other_threads_run_during_a_long_call():
    x = ocblas.fill(1, out=ocblas.empty(20_000 if IS_SIMULATED else 8))
    expr = ocblas.Expr("x = sin(x) / 1.0625;" * 100)
    stage, seen = ["before"], set()

    def watch():
        while stage != ["after"]:
            seen.add(stage[0])
            time.sleep(0.001)

    # With so long an interval, only a call that gives up the GIL lets the watcher run.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        watcher = threading.Thread(target=watch)
        watcher.start()
        stage[0] = "during"
        expr(x=x)
        stage[0] = "after"
        watcher.join()
    finally:
        sys.setswitchinterval(interval)
    assert "during" in seen


@pytest.mark.parametrize("attempt", range(3))
def test_exit_is_clean_with_live_objects_and_busy_daemons(attempt):
    code = """
        import ocblas, threading, time
        x = ocblas.asarray([1.0] * 500)
        graph, capsule = ocblas.capture(lambda: x + 1), x.__dlpack__()
        def spin():
            while True:
                (x * 2).sum().numpy()
        for _ in range(3):
            threading.Thread(target=spin, daemon=True).start()
        time.sleep(0.1)
        print("done")
    """
    assert run_python(code) == "done"


def test_the_wheel_has_the_dump_tool():
    tool = Path(sys.executable).with_name("ocblas-dump")
    assert ".entry" in subprocess.check_output([tool, "--expr", "y = x + 1"], text=True)


def test_the_wheel_has_the_drop_in():
    launcher = Path(sys.executable).with_name("ocblas-run")
    code = "import ctypes; print(ctypes.CDLL('/no/such/libcublas.so.12').cublasInit())"
    assert subprocess.check_output([launcher, sys.executable, "-c", code], text=True) == "0\n"
    assert subprocess.call([launcher, "sh", "-c", "kill -PIPE $$"]) == -signal.SIGPIPE


def test_c_programs_build_against_the_wheel(tmp_path):
    prefix = ocblas.install_prefix()
    configure = ["cmake", "-S", ROOT / "examples", "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}"]
    subprocess.run(configure, check=True)
    subprocess.run(["cmake", "--build", tmp_path, "--target", "relu"], check=True)
    by_hand = ["cc", ROOT / "examples/relu.c", f"-I{prefix}/include", f"-L{prefix}/lib", "-locblas"]
    subprocess.run([*by_hand, f"-Wl,-rpath,{prefix}/lib", "-o", tmp_path / "plain"], check=True)
    for program in ("relu", "plain"):
        subprocess.run(tmp_path / program, check=True, env={**os.environ, "LD_LIBRARY_PATH": ""})
