#!/usr/bin/env python3
"""Prints a report saved by `bench/run --json` as Markdown tables, and draws its chart."""

import argparse
import json
import statistics
from collections import Counter, defaultdict
from itertools import groupby
from pathlib import Path

import chart

LABELS = {
    "gpulua": "gpulua",
    "driver": "Bare driver",
    "cuda": "CUDA string",
    "cupy": "CuPy",
    "torch": "PyTorch",
    "torch.compile": "torch.compile",
    "torch.library": "PyTorch's own function",
    "jax.jit": "jax.jit",
    "numba": "Numba",
}
AVERAGED = ("NPBench",)


def amount(line, side):
    outcome = line["sides"].get(side)
    if outcome is None:
        return ""
    if "value" not in outcome:
        return "wrong" if "wrong" in outcome else "failed"
    if line["unit"] == "bytes":
        shown = f"{outcome['value'] / 2**20:,.0f} MiB"
    else:
        microseconds = outcome["value"] * 1e6
        shown = f"{microseconds:,.{2 if microseconds < 10 else 1 if microseconds < 100 else 0}f}"
    return shown + ("†" if outcome.get("reused") else "")


def judgement(line):
    ratio = f"{line['ratio']:.3f}" if "ratio" in line else ""
    return [ratio, "" if line["target"] is None else str(line["target"]), line["verdict"]]


def ratio_to_best(line):
    return f"{line['ratio']:.2f} × {LABELS[line['best']]}" if "ratio" in line else ""


def sections(summary):
    return [
        (name, list(lines)) for name, lines in groupby(summary["lines"], lambda x: x["section"])
    ]


def describe(run):
    return "; ".join(
        [*(f"{key} {value}" for key, value in sorted(run["info"].items())), run["date"]]
    )


def means(lines):
    """The geometric mean of gpulua's time over each peer's."""
    for side in list(LABELS)[1:]:
        pairs = [(x["sides"]["gpulua"], x["sides"].get(side, {})) for x in lines]
        ratios = [a["value"] / b["value"] for a, b in pairs if "value" in a and "value" in b]
        if ratios:
            mean = statistics.geometric_mean(ratios)
            yield f"{mean:.2f} of {LABELS[side]}'s time, over {len(ratios)} rows"


def averages(section, lines):
    shown = section in AVERAGED and "; ".join(means(lines))
    return [f"Geometric mean: {shown}."] if shown else []


def notes(summary):
    counts = Counter(line["verdict"] for line in summary["lines"])
    yield f"Times are in µs. Measured with {describe(summary)}."
    if summary["smoke"]:
        yield "This was a smoke run at tiny sizes: its times mean nothing."
    if summary["reused"]:
        yield f"† Not measured in this run, but reused from: {describe(summary['reused'])}."
    yield (
        "Rows: " + "; ".join(f"{count} {verdict}" for verdict, count in counts.most_common()) + "."
    )


def problems(summary):
    names = defaultdict(list)
    for line in summary["lines"]:
        for side, outcome in line["sides"].items():
            for kind in outcome.keys() & {"failed", "wrong"}:
                names[side, kind, outcome[kind]].append(line["name"])
    for (side, kind, why), rows in names.items():
        where = ", ".join(rows[:4]) + (f" and {len(rows) - 4} more" if len(rows) > 4 else "")
        # A traceback's frames are indented; the JSON keeps them.
        gist = " ".join(part for part in why.splitlines() if not part[:1].isspace())
        yield f"{side} {kind} on {where}: {gist}"


def text(summary):
    """The table for a terminal, which shows only the best peer of each row."""
    layout = "{:<27}{:>10}{:>11} {:<13}{:>7}{:>7}  {}".format
    output = [layout("", "gpulua", "best peer", "", "ratio", "target", "").rstrip()]
    for section, lines in sections(summary):
        output.append(section)
        for line in lines:
            best = line.get("best", "")
            times = amount(line, "gpulua"), amount(line, best)
            output.append(layout(" " + line["name"], *times, best, *judgement(line)))
        output += averages(section, lines)
    return "\n".join([*output, "", *problems(summary), *notes(summary)])


def markdown(summary):
    """For users, who get times and ratios, and none of the project's targets."""
    output = []
    for section, lines in sections(summary):
        sides = [side for side in LABELS if any(side in line["sides"] for line in lines)]
        once = [line for line in lines if not line["repeats"]]
        table = [
            ["Workload", *map(LABELS.get, sides), "Ratio"],
            ["---", *["--:"] * (len(sides) + 1)],
            *([x["title"], *(amount(x, side) for side in sides), ratio_to_best(x)] for x in once),
        ]
        output += [f"### {section}", "", *(f"| {' | '.join(cells)} |" for cells in table), ""]
        output += [f"{each}\n" for each in averages(section, lines)]
    return "\n".join([*output, f"Measured with {describe(summary)}."])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--svg", type=Path, metavar="FILE", help="where to write the chart")
    options = parser.parse_args()
    summary = json.loads(options.report.read_text())
    print(markdown(summary))
    if options.svg:
        options.svg.write_text(chart.draw(summary["lines"], LABELS))


if __name__ == "__main__":
    main()
