"""Draws the README's chart from the results of `scripts/bench --json`.

Usage: chart.py RESULTS.json CHART.svg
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
)


def draw(results: Path, chart: Path) -> None:
    report = json.loads(results.read_text())
    rows = {(row["group"], row["name"], row.get("peer")): row for row in report["rows"]}
    missing = [label for label, *key in BARS if tuple(key) not in rows]
    if missing:
        sys.exit(f"chart.py: {results} has no row for {'; '.join(missing)}")
    ratios = [rows[group, name, peer]["ratio"] for _, group, name, peer in BARS]

    # Text stays text, and the same results give the same bytes.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ocblas"})
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.barh([bar[0] for bar in BARS], ratios, color="#3b75af")
    for place, ratio in enumerate(ratios):
        axes.text(0.05, place, f"{ratio:.2f}", color="white", verticalalignment="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(f"Times cuBLAS's speed, on an {report['device']}")
    figure.savefig(chart, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    draw(Path(sys.argv[1]), Path(sys.argv[2]))
