"""The results as text."""

from .parts import CONTROL
from .plan import PICTURE_BYTES
from .process import Json

GOAL = 0.99
SHOWN_LOG_LINES = 12
NO_GPU = "NO GPU WAS USED. This was a shortened run on the CPU: it shows that the kit works, and is no benchmark."


def render(bundle: Json, results: Json) -> str:
    device = "GPU" if results["on_gpu"] else "CPU"
    sections = [heading(bundle, results), *(section(part, device) for part in results["parts"]), ending(results)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def heading(bundle: Json, results: Json) -> list[str]:
    machine, photographs = results["machine"], results["photographs"]
    lines = [f"GPU: {machine['gpu']['name']}" if results["on_gpu"] else NO_GPU]
    versions = {"pinfeed": f"{bundle['pinfeed']} ({bundle['profile']} build)", **(machine or {}).get("versions", {})}
    lines.append(", ".join(f"{name} {version}" for name, version in versions.items()))
    if photographs:
        source = f"from {photographs['folder']}" if photographs["folder"] else "that the kit drew"
        size = f"{photographs['mean_bytes'] / 1e3:.0f} kB on average"
        lines.append(f"{photographs['cores']} cores; {photographs['count']} JPEGs {source}, {size}")
        if photographs["left_out"]:
            lines.append(f"Files left out: {photographs['left_out']}. The first: {photographs['first_left_out']}")
    return lines


def section(part: Json, device: str) -> list[str]:
    lines = []
    if part.get("tests"):
        lines += tests(part["tests"], device)
    if part.get("runs"):
        lines.append(f"{part['title']}, on the {device}, in batches of {part['batch_size']}")
        lines.append(f"  {'':24} {'workers':>7} {'steps/s':>9} {'pictures/s':>10} {'of ceiling':>10}")
        lines += [row(run, part) for run in part["runs"]]
    if part["status"] != "passed":
        lines.append(f"{part['title']}: {part['status'].upper()}: {part['why']}")
        lines += [f"  | {line}" for line in part.get("log", [])[-SHOWN_LOG_LINES:]]
    return lines


def tests(outcomes: dict[str, str], device: str) -> list[str]:
    failed = [name for name, outcome in outcomes.items() if outcome != "ok"]
    lines = [f"Tests on the {device}: {len(outcomes) - len(failed)} of {len(outcomes)} passed"]
    if outcomes.get(CONTROL) == "ok":
        lines.append("  The control, which omits a wait, saw corruption, as it must.")
    if device == "CPU":
        lines.append("  Skipped: the tests that need a GPU, and their control.")
    return lines + [f"  failed: {name}" for name in failed]


def row(run: Json, part: Json) -> str:
    pictures = run["steps_per_s"] * part["batch_size"]
    figures = f"{run['workers'] or '':>7} {run['steps_per_s']:9.2f} {pictures:10.0f} {run['share']:10.1%}"
    if part["work"] == "bandwidth":
        figures += f"  {pictures * PICTURE_BYTES / 1e9:.1f} GB/s"
    elif report := run.get("report"):
        figures += f"  verdict: {report['verdict']}"
    return f"  {run['label']:24} {figures}"


def ending(results: Json) -> list[str]:
    lines = [] if results["on_gpu"] else [NO_GPU]
    for part in results["parts"]:
        fed = [run for run in part.get("runs", []) if run["feed"] == "loader"]
        if results["on_gpu"] and fed and (part["work"], part["loader"]) == ("resnet50", "pinfeed"):
            share = fed[0]["share"]
            met = "met" if share >= GOAL else "missed"
            lines.append(
                f"ResNet-50 fed by pinfeed ran at {share:.2%} of its ceiling. The goal of {GOAL:.0%} is {met}."
            )
    statuses = [part["status"] for part in results["parts"]]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "skipped", "failed"))
    return [*lines, f"Parts: {counts}, in {results['seconds']:.0f} s."]
