"""The manual's Python examples run, in order, with small arrays."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page", ["README.md", "docs/python.md", "docs/quantization.md", "docs/attention.md"]
)
def test_a_pages_examples_run(page, device):
    torch = pytest.importorskip("torch")
    examples = re.findall(r"^```py\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)
    assert examples
    names = {}
    for example in examples:
        if "torch.compile" not in example or hasattr(torch, "compile"):
            exec(example.replace('"cuda"', repr(device)).replace("4096", "8"), names)
