"""PyTorch in a copy of its installation where the drop-in's files stand in place of NVIDIA's."""

import importlib.util
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TRAINING = """
import sys, torch
torch.manual_seed(0)
x = torch.randn(256, 64, device=sys.argv[1])
model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.GELU(), torch.nn.Linear(64, 64))
optimiser = torch.optim.Adam(model.to(x.device).parameters(), 0.01)
for _ in range(200):
    optimiser.zero_grad()
    loss = (model(x) - x).square().mean()
    loss.backward()
    optimiser.step()
assert loss < 0.05, loss
loaded = {line.split()[-1] for line in open("/proc/self/maps") if "libcublas" in line}
assert loaded and all(path.startswith(sys.argv[2]) for path in loaded), loaded
"""


def trains(launcher: Path, device: str) -> bool:
    spec = importlib.util.find_spec("torch")
    assert spec is not None and spec.origin is not None
    packages = Path(spec.origin).parents[1]
    ours = next(launcher.resolve().parents[1].glob("lib*/**/ocblas/cublas"))
    with tempfile.TemporaryDirectory() as folder:
        for name in ("torch", "nvidia"):
            shutil.copytree(packages / name, Path(folder, name), copy_function=os.symlink)
        for theirs in list(Path(folder).glob("nvidia/**/libcublas*.so.1[23]")):
            theirs.unlink()
            shutil.copy(ours / theirs.name, theirs)
            shutil.copy(ours.parents[1] / "libocblas.so.0", theirs.parent)
        command = [sys.executable, "-B", "-c", TRAINING, device, folder]
        environment = os.environ | {"PYTHONPATH": folder, "LD_LIBRARY_PATH": ""}
        return subprocess.run(command, env=environment, check=False).returncode == 0
