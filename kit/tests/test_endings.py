"""What is left when time runs out, or the kit is killed."""

import signal
import time
from pathlib import Path
from types import SimpleNamespace

from gpukit import process
from gpukit.clock import Clock
from gpukit.parts import Kit
from gpukit.suite import Suite
from stand_ins import KitTest
from stand_ins.program import GPU_TESTS

FIRST, SECOND = GPU_TESTS[:2]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Kills(KitTest):
    def wait_until(self, condition):
        deadline = time.monotonic() + 30
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def kill_in_the_second_test(self, number):
        hanging = self.folder / "hanging"
        with self.start(faults={SECOND: "hang"}) as kit:
            self.wait_until(lambda: hanging.exists() and hanging.read_text())
            kit.send_signal(number)
            self.assertNotEqual(kit.wait(), 0)
        self.wait_until(lambda: not any(map(is_running, hanging.read_text().split())))

        results, tests = self.results(), self.part("Tests")
        self.assertEqual((results["finished"], results["passed"]), (False, False))
        self.assertEqual((self.titles("passed"), self.titles("failed")), (["Machine", "Photographs"], ["Tests"]))
        self.assertEqual(len(results["not_started"]), 12)
        self.assertEqual(list(tests["tests"].values()), ["ok"] + ["not run"] * 8)
        self.assertIn("1 passed", self.logs()[tests["details"][FIRST]["log_file"]])

    def test_sigkill_leaves_whole_results_and_no_process(self):
        self.kill_in_the_second_test(signal.SIGKILL)

    def test_sigterm_also_leaves_the_log_of_the_running_process(self):
        self.kill_in_the_second_test(signal.SIGTERM)
        self.assertIn(f"last words of {SECOND}", "".join(self.logs().values()))


class Time(KitTest):
    def test_a_program_is_stopped_at_its_limit_and_keeps_its_answers(self):
        command = ["sh", "-c", """echo '{"steps": 1}'; printf '{"ste'; sleep 600"""]
        outcome = process.run(command, 2, self.folder / "log", None, {})
        self.assertEqual((outcome.failure, outcome.answers()), ("it was stopped at its limit of 2 s", [{"steps": 1}]))

    def test_a_part_that_takes_all_its_time_leaves_the_later_ones_theirs(self):
        clock = Clock(560)
        waiting = [part.usual_seconds for part in Kit(None, clock, None, [], "", False).parts()[2:]]
        clock.start -= 20
        while waiting:
            usual = waiting.pop(0)
            share = clock.share(usual, reserved=sum(waiting))
            self.assertGreater(share.seconds, usual - 1)
            clock.start -= share.seconds
        self.assertLess(clock.spent(), 561)

    def test_tests_that_find_no_time_fail_their_part(self):
        outcomes = iter([process.Outcome("", None, "test result: ok. 1 passed"), process.Outcome("", process.NO_TIME)])
        *_, part = Suite(SimpleNamespace(), "").run_each(["a", "b", "c"], Clock(9), lambda *_: next(outcomes))
        self.assertEqual((part["status"], list(part["tests"].values())), ("failed", ["ok", "not run", "not run"]))
