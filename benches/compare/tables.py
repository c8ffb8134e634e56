"""The tables of the performance page. Each replaces what stands between its two marks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from .data import FORMATS
from .goals import FIRST_EPOCH, Goal, goals
from .plan import INDEX_BYTES_A_FILE
from .results import Comparison, Results

FFCV_NOTE = (
    "FFCV does less work than the others: it reads a file of its own, in which the photographs are cut down to 500 "
    "pixels a side and re-encoded at quality 90 (`ffcv-jpg`) or stored decoded (`ffcv-raw`)."
)
NO_FFCV_NOTE = "FFCV was not installed, so it is left out."
LABELS = {
    "pinfeed-cache": "pinfeed with the cache",
    "pinfeed-reduced": "pinfeed, reduced",
    "pinfeed-small": "pinfeed on the photographs",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def label(run: str) -> str:
    return LABELS.get(run, "pinfeed") if run.startswith("pinfeed") else f"`{run}`"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}".rstrip(".")


def rate(runs: Comparison, run: str, key: str = "samples_per_s") -> str:
    values = runs.values(run, key)
    return f"{number(runs.median(run, key))} ({number(min(values))} to {number(max(values))})"


def memory(runs: Comparison, run: str) -> str:
    return f"{runs.median(run, 'peak_rss_mib' if run.startswith('pinfeed') else 'peak_pss_mib'):,.0f}"


def with_ffcv_note(text: str, comparisons: Iterable[Comparison]) -> str:
    rivals = [runs.runs for runs in comparisons if "pinfeed-cache" in runs.runs]
    if not rivals:
        return text
    return f"{text}\n\n{FFCV_NOTE if any('ffcv-jpg' in runs for runs in rivals) else NO_FFCV_NOTE}"


def goal_row(goal: Goal) -> list[str]:
    measured = f"{number(goal.measured)}{goal.unit}"
    if goal.bound is None:
        return [goal.what, measured, "none", ""]
    bound = f"at {'most' if goal.at_most else 'least'} {goal.bound:.3g}{goal.unit}"
    return [goal.what, measured, bound, "yes" if goal.is_met else "**no**"]


def speed_rows(runs: Comparison) -> Iterator[list[str]]:
    for run in sorted(runs.runs, key=lambda run: (not run.startswith("pinfeed"), -runs.median(run))):
        workers, cpu = f"{runs.median(run, 'workers'):.0f}", number(1e6 * runs.median(run, "cpu_s_per_sample"))
        yield [label(run), workers, rate(runs, run), cpu, memory(runs, run)]
        if run == "pinfeed" and "dali" in runs.runs:
            yield ["pinfeed, first epoch", workers, rate(runs, run, FIRST_EPOCH), "", ""]


SPEED_HEADER = ("Loader", "Workers", "Samples a second", "CPU µs a sample", "Peak MiB")


def speed(results: Results) -> str:
    names = [
        name
        for name in ("train", "train-u8", "recipe", "eval", "cifar", "tokens", *FORMATS)
        if name in results.comparisons
    ]
    rows = ([f"`{name}`", *row] for name in names for row in speed_rows(results.comparisons[name]))
    return with_ffcv_note(table(("Workload", *SPEED_HEADER), rows), results.comparisons.values())


def waits(runs: Comparison) -> str:
    keys = ("first_batch_s", "epoch_gap_s", "mean_step_s")
    rows = ([label(run), *(number(1000 * runs.median(run, key)) for key in keys)] for run in runs.runs)
    header = ("Loader", "First batch, ms", "Wait at an epoch's start, ms", "Mean step, ms")
    return with_ffcv_note(table(header, rows), [runs])


def workers(runs: Comparison) -> str:
    rows = ([f"{runs.median(run, 'workers'):.0f}", rate(runs, run), memory(runs, run)] for run in runs.runs)
    return table(("Workers", "Samples a second", "Peak MiB"), rows)


def mosaics(runs: Comparison) -> str:
    first = runs.runs["pinfeed"][0]
    setting = f"{first['epoch_size']} mosaics of 4000 x 3000 pixels, in batches of {first['batch_size']}"
    return f"`train` on {setting}, with the default index budget.\n\n{table(SPEED_HEADER, speed_rows(runs))}"


def python(results: Results) -> str:
    rows = (row for name, runs in results.comparisons.items() if name.startswith("python") for row in speed_rows(runs))
    return table(SPEED_HEADER, rows)


def setting(results: Results) -> str:
    groups: dict[str, list[str]] = {}
    for name, runs in results.comparisons.items():
        rounds = min(map(len, runs.runs.values()))
        text = (
            f"Medians of {rounds} alternating {'run' if rounds == 1 else 'runs'}, on {runs.hardware}. {runs.files:,} "
            f"photographs of {runs.mean_pixels / 1e6:.2f} megapixels on average. {runs.versions}."
        )
        groups.setdefault(text, []).append(f"`{name}`")
    lines = [f"- {', '.join(names)}: {text}" for text, names in groups.items()] if len(groups) > 1 else list(groups)
    method = (
        f"Ranges run from the slowest run to the fastest. Except on the mosaics, pinfeed's index is held to "
        f"{INDEX_BYTES_A_FILE} bytes a file. Peak memory is the resident set for pinfeed, and for a peer the "
        "proportional set of all its processes; both count mapped files."
    )
    return "\n".join([*lines, "", method])


def sections(results: Results) -> dict[str, str]:
    """Each table that the results can fill, by the name in its marks."""
    summary = table(("Check", "Measured", "Goal", "Met"), map(goal_row, goals(results)))
    found = {
        "setting": setting(results),
        "goals": with_ffcv_note(summary, results.comparisons.values()),
        "speed": speed(results),
        "python": python(results),
    }
    for comparison, section in (("train", waits), ("workers", workers), ("mosaics", mosaics)):
        if comparison in results.comparisons:
            found[section.__name__] = section(results.comparisons[comparison])
    return found


def write(results: Results, page: Path) -> None:
    """Fill the page's marked sections. One that it lacks is added at its end."""
    text = page.read_text() if page.exists() else "# Performance\n"
    for name, content in sections(results).items():
        start, end = f"<!-- bench:{name} -->", f"<!-- /bench:{name} -->"
        section = f"{start}\n{content}\n{end}"
        if old := re.search(f"{start}.*?{end}", text, re.DOTALL):
            text = text[: old.start()] + section + text[old.end() :]
        else:
            text += f"\n## {name.capitalize()}\n\n{section}\n"
    page.parent.mkdir(parents=True, exist_ok=True)
    page.write_text(text)
