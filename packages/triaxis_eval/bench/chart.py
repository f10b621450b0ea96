"""The benchmark's picture."""

from collections.abc import Mapping
from pathlib import Path

from triaxis_eval.bench.timing import Figures


def draw(tables: Mapping[str, Figures], file: Path) -> None:
    """Draw the median recall time of each system at each size."""
    from matplotlib.figure import Figure

    panels = {title: table for title, table in tables.items() if title.startswith("recall, ")}
    names = list(dict.fromkeys(name for table in panels.values() for name in table))[::-1]
    figure = Figure(figsize=(3 + 2.6 * len(panels), 3), layout="constrained")
    for axes, (title, table) in zip(
        figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items(), strict=True
    ):
        times = [float(str(table[name]["median ms"])) if name in table else 0 for name in names]
        bars = axes.barh(names, times, color=["#4f46e5" if name == "Triaxis" else "#b6bcc8" for name in names])
        axes.bar_label(bars, [f"{ms:.1f}" if ms else "not run" for ms in times], padding=3)
        axes.set(
            title=f"{title.removeprefix('recall, ')} memories", xlabel="median recall, ms", xlim=(0, 1.25 * max(times))
        )
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=130)
