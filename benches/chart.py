"""Draws the README's chart from the results of `scripts/bench --json` and of attention.py.

Usage: chart.py RESULTS.json... CHART.svg
"""

import json
import sys
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# Each bar has a label, and its row's group, name and peer.
BARS = (
    ("bf16 GEMM, 4096³", "gemm", "bf16 NN 4096x4096x4096", "cuBLAS"),
    ("bf16 GEMM, 50 random shapes", "random-gemm", "geometric mean", "cuBLAS"),
    ("bf16 GEMM, 4095³", "gemm", "bf16 NN 4095x4095x4095", "cuBLAS"),
    ("bf16 GEMM, 16 rows by 4096²", "skinny-gemm", "bf16 TN 4096x16x4096", "cuBLAS"),
    ("f32 GEMM, 4096³", "gemm", "f32 NN 4096x4096x4096", "cuBLAS"),
    ("silu(x @ w1) * (x @ w3)", "epilogues", "silu(x @ w1) * (x @ w3)", "cuBLAS"),
    ("sgemv, 8 shapes", "gemv", "sgemv, geometric mean", "cuBLAS"),
    ("snrm2, 2²⁸ elements", "blas", "snrm2", "cuBLAS"),
    ("Conjugate gradients, 1024²", "poisson", "an iteration, 1024^2 unknowns", "cuBLAS"),
    ("Complex f64 GEMM, 4096³", "complex", "zgemm NN, 4096", "cuBLAS"),
    ("Causal attention, 16,384 by 128", "attention", "prefill 16384x128 causal", "cuDNN"),
    ("Causal attention, 1,024 by 64", "attention", "prefill 1024x64 causal", "cuDNN"),
    ("Attention in a sliding window", "attention", "flex window 8192x128", "Flex"),
)


def draw(results: list[Path], chart: Path) -> None:
    reports = [json.loads(path.read_text()) for path in results]
    if len({report["device"] for report in reports}) > 1:
        sys.exit("chart.py: the results are from different GPUs")
    rows = {(x["group"], x["name"], x.get("peer")): x for report in reports for x in report["rows"]}
    missing = [label for label, *key in BARS if tuple(key) not in rows]
    if missing:
        sys.exit(f"chart.py: the results have no row for {'; '.join(missing)}")
    ratios = [rows[group, name, peer]["ratio"] for _, group, name, peer in BARS]

    # Text stays text, and the same results give the same bytes.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ocblas"})
    figure = Figure(figsize=(7.5, 4.2), layout="constrained")
    axes = figure.subplots()
    colours = ["#3b75af" if ratio >= 1 else "#b5532a" for ratio in ratios]
    axes.barh([f"{bar[0]} ({bar[3]})" for bar in BARS], ratios, color=colours)
    for place, ratio in enumerate(ratios):
        axes.text(0.05, place, f"{ratio:.2f}", color="white", verticalalignment="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"Times the peer's speed, on an {reports[0]['device']}")
    figure.savefig(chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    draw([Path(name) for name in sys.argv[1:-1]], Path(sys.argv[-1]))
