"""The speed goals, each judged only from parts that passed."""

from .process import Json


def goals(parts: list[Json]) -> list[Json]:
    # The first of a loader's runs has all the cores.
    fed = {
        (part["work"], part["loader"]): [run for run in part["runs"] if run["feed"] == "loader"]
        for part in parts
        if part["status"] == "passed" and "runs" in part
    }
    judged = []
    for loader in ("pinfeed", "pinfeed.torch"):
        if runs := fed.get(("resnet50", loader)):
            share = runs[0]["share"]
            judged.append(judge(f"ResNet-50 fed by {loader} ran at {share:.2%} of its ceiling", share, "99%", 0.99))
        if (ours := fed.get(("small", loader))) and (theirs := fed.get(("small", "DataLoader"))):
            times = ours[0]["steps_per_s"] / max(run["steps_per_s"] for run in theirs)
            finding = f"The small network ran {times:.2f} times as fast with {loader} as with DataLoader at its best"
            judged.append(judge(finding, times, "being ahead", 1))
    if runs := fed.get(("resident", "pinfeed")):
        times = runs[0]["share"]
        finding = f"Resident CIFAR-10 ran {times:.2f} times as fast as torch indexing"
        judged.append(judge(finding, times, "2 times the torch indexing loop", 2))
    return judged


def judge(finding: str, ratio: float, goal: str, least: float) -> Json:
    return {"finding": finding, "ratio": ratio, "goal": goal, "met": ratio >= least}
