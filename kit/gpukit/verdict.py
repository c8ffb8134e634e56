"""How a part ended, as it appears in the results."""

from .process import Json, Outcome


def passed(remark: str | None = None) -> Json:
    return {"status": "passed", "why": remark}


def skipped(why: str) -> Json:
    return {"status": "skipped", "why": why}


def failed(why: str, log: list[str] | None = None) -> Json:
    return {"status": "failed", "why": why, "log": log or []}


def verdict(outcome: Outcome) -> Json:
    ending = failed(outcome.failure, outcome.log()) if outcome.failure else passed()
    return {**ending, "log_file": outcome.log_file}
