"""The backend's tests, plain and under the sanitizer, pass only if each one ran and said so."""

from stand_ins import KitTest
from stand_ins.program import GPU_TESTS

FIRST, SECOND = GPU_TESTS[:2]
KERNEL_TESTS = ["values::conversions::hardware", "resident::crops::hardware"]


class Tests(KitTest):
    def test_a_hang_and_a_crash_lose_no_other_test_and_no_line_of_a_log(self):
        self.assertEqual(self.run_kit("--only", "tests", "--limit", "5", faults={FIRST: "hang", SECOND: "crash"}), 1)
        self.assert_failed("Tests", "2 of 9 tests failed")
        part, logs = self.part("Tests"), self.logs()
        self.assertEqual(list(part["tests"].values()), ["FAILED"] * 2 + ["ok"] * 7)
        self.assertIn(f"failed: {SECOND}: it died of signal 9", self.printed)
        for name, test in part["details"].items():
            self.assertIn(f"last words of {name}" if test["why"] else "line 0\n", logs[test["log_file"]])

    def test_status_0_is_not_enough(self):
        child_only = "test result: ok. 1 passed; 0 failed\ntest result: ok. 0 passed; 0 failed"
        self.assertEqual(self.run_kit("--only", "tests", faults={FIRST: "running 1 test", SECOND: child_only}), 1)
        self.assert_failed("Tests", "2 of 9 tests failed")

    def test_a_list_that_lacks_something_fails_even_on_the_cpu(self):
        for words, faults in {
            "listing the tests: it ended with status 3": {"--list --ignored": "fail"},
            "no GPU test is a control": {"--list --ignored": f"{KERNEL_TESTS[0]}: test"},
            "no GPU test is fit for the sanitizer": {"--list --ignored": "values::without_a_wait: test"},
            "no test ran": {"--list": "0 tests"},
        }.items():
            with self.subTest(words):
                self.assertEqual(self.run_kit("--only", "tests", faults=faults, tools=[], torch_has_gpu=False), 1)
                self.assert_failed("Tests", words)

    def test_tests_can_be_chosen_but_not_none(self):
        self.assertEqual(self.run_kit("--only", "tests", "--tests", "protocol::"), 0)
        self.assertEqual(list(self.part("Tests")["tests"]), [FIRST, SECOND])
        self.assertEqual(self.run_kit("--only", "tests", "--tests", "misspelt"), 1)
        self.assert_failed("Tests", "`misspelt`")


class Sanitizer(KitTest):
    def test_it_comes_last_and_runs_only_the_kernels_sound_tests(self):
        self.assertEqual(self.run_kit(), 0)
        last = self.results()["parts"][-1]
        self.assertEqual((last["title"], last["tests"]), ("Sanitizer", dict.fromkeys(KERNEL_TESTS, "ok")))

    def test_it_is_found_in_the_toolkit(self):
        self.assertEqual(self.run_kit("--only", "sanitizer", tools=["../toolkit/bin/compute-sanitizer"]), 0)

    def test_an_error_or_a_missing_summary_is_a_failure(self):
        for fault in ("fail", "========= ERROR SUMMARY: 10 errors", "nothing"):
            self.assertEqual(self.run_kit("--only", "sanitizer", faults={f"sanitizer {KERNEL_TESTS[0]}": fault}), 1)
            self.assertEqual(list(self.part("Sanitizer")["tests"].values()), ["FAILED", "ok"])

    def test_one_that_is_absent_or_refuses_the_gpu_is_skipped_unless_it_was_asked_for(self):
        refusal = {f"sanitizer {KERNEL_TESTS[0]}": "========= Error: Device not supported. Please refer to"}
        for words, machine in {
            "is not on the PATH": {"tools": []},
            "cannot check this GPU": {"faults": refusal},
        }.items():
            self.assertEqual(self.run_kit(**machine), 0)
            self.assertIn(f"Sanitizer: SKIPPED: compute-sanitizer {words}", self.printed)
            self.assertEqual(self.run_kit("--only", "sanitizer", **machine), 1)
            self.assert_failed("Sanitizer", words)
