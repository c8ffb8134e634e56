"""The results as text."""

from .plan import PICTURE_BYTES
from .process import Json
from .suite import CONTROL

SHOWN_LOG_LINES = 12
NO_GPU = "NO GPU WAS USED. This was a shortened run on the CPU: it shows that the kit works, and is no benchmark."


def render(bundle: Json, results: Json) -> str:
    device = "GPU" if results["on_gpu"] else "CPU"
    sections = [heading(bundle, results), *(section(part, device) for part in results["parts"]), ending(results)]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def heading(bundle: Json, results: Json) -> list[str]:
    machine, photographs = results["machine"], results["photographs"]
    lines = [f"GPU: {machine['gpu']['name']}" if results["on_gpu"] else NO_GPU]
    versions = {"pinfeed": f"{bundle['pinfeed']} ({bundle['profile']} build)", **machine["versions"]}
    lines.append(", ".join(f"{name} {version}" for name, version in versions.items()))
    lines.append(f"{machine['cores']} cores; {machine['shared_memory_bytes'] / 1e6:,.0f} MB free in /dev/shm")
    if photographs:
        source = f"from {photographs['folder']}" if photographs["folder"] else "that the kit drew"
        size = f"{photographs['mean_bytes'] / 1e3:.0f} kB on average"
        lines.append(f"{photographs['count']} JPEGs {source}, {size}")
        if photographs["left_out"]:
            lines.append(f"Files left out: {photographs['left_out']}. The first: {photographs['first_left_out']}")
    return lines


def section(part: Json, device: str) -> list[str]:
    lines = []
    if part.get("tests"):
        lines += tests(part, device)
    if part.get("runs"):
        lines.append(f"{part['title']}, on the {device}, in batches of {part['batch_size']}")
        lines.append(f"  {'':24} {'workers':>7} {'steps/s':>9} {'pictures/s':>10} {'of ceiling':>10}")
        lines += [row(run, part) for run in part["runs"]]
    if part["status"] != "passed":
        lines.append(f"{part['title']}: {part['status'].upper()}: {part['why']}")
        lines += [f"  | {line}" for line in part.get("log", [])[-SHOWN_LOG_LINES:]]
    return lines


def tests(part: Json, device: str) -> list[str]:
    passes = [name for name, outcome in part["tests"].items() if outcome == "ok"]
    lines = [f"{part['title']} on the {device}: {len(passes)} of {len(part['tests'])} passed"]
    if device == "CPU":
        lines.append("  Skipped: the tests that need a GPU, and their controls.")
    elif controls := [name for name in part["tests"] if CONTROL in name]:
        seen = sum(name in passes for name in controls)
        lines.append(f"  Controls that omit a wait and saw wrong bytes, as each must: {seen} of {len(controls)}.")
    return lines + [f"  failed: {name}: {test['why']}" for name, test in part["details"].items() if test["why"]]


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
    for goal in results["goals"]:
        lines.append(f"{goal['finding']}. The goal of {goal['goal']} is {'met' if goal['met'] else 'missed'}.")
    statuses = [part["status"] for part in results["parts"]]
    counts = ", ".join(f"{statuses.count(status)} {status}" for status in ("passed", "skipped", "failed"))
    return [*lines, f"Parts: {counts}, in {results['seconds']:.0f} s."]
