"""Shares and goals, and what becomes of a comparison that lacks something."""

import json

from stand_ins import KitTest

SMALL = "Small network in PyTorch, with DataLoader"


class Comparisons(KitTest):
    def fed(self, title):
        return [(run["workers"], run["share"]) for run in self.part(title)["runs"] if run["feed"] == "loader"]

    def test_a_share_is_of_the_mean_ceiling_and_a_missed_goal_is_no_failure(self):
        self.assertEqual(self.run_kit(), 0)
        self.assertEqual(self.fed("ResNet-50 in tch"), [(workers, 0.95) for workers in (16, 8, 4, 2, 1)])
        self.assertEqual(self.part("ResNet-50 in tch")["batch_size"], 128)
        for words in (
            "GPU: Probed",
            "95.00% of its ceiling. The goal of 99% is missed.",
            "1.00 times as fast with pinfeed as with DataLoader",
            "0.95 times as fast as torch indexing. The goal of 2 times the torch indexing loop is missed.",
            "DALI: SKIPPED: DALI cannot be imported",
        ):
            self.assertIn(words, self.printed)

    def test_a_failed_part_keeps_its_figures_but_meets_no_goal_and_the_rest_still_run(self):
        self.assertEqual(self.run_kit("--only", "tch", "--only", "copy", faults={"resnet50 2": "fail"}), 1)
        self.assertEqual((self.titles("failed"), len(self.titles("passed"))), (["ResNet-50 in tch"], 5))
        self.assertEqual((self.fed("ResNet-50 in tch"), self.results()["goals"]), ([(16, 1.9)], []))
        self.assertIn("| last words of resnet50 2", self.printed)

    def test_a_run_that_is_missing_or_timed_nothing_is_a_failure(self):
        untimed = json.dumps({"feed": "copies_alone", "workers": 16, "steps": 5, "seconds": 0})
        self.assertEqual(self.run_kit("--only", "copy", faults={"bandwidth 3": untimed, "overlap 3": "done"}), 1)
        self.assert_failed("Copy bandwidth", "timed nothing")
        self.assert_failed("Overlap of copy and compute", "it gave 3 of 4 results")

    def test_failed_photographs_skip_only_the_parts_that_read_them(self):
        self.assertEqual(self.run_kit(faults={"draw": "fail"}), 1)
        self.assertEqual(self.titles("failed"), ["Photographs"])
        unaffected = ["Copy bandwidth", "Overlap of copy and compute", "Resident CIFAR-10"]
        self.assertEqual(self.titles("passed"), ["Machine", "Tests", *unaffected, "Sanitizer"])
        self.assertEqual(self.fed("Resident CIFAR-10")[0], (16, 0.95))

    def test_dataloader_gets_the_workers_that_shared_memory_holds_and_does_not_pass(self):
        self.assertEqual(self.run_kit(shared_memory=250_000_000), 1)
        self.assert_failed(SMALL, "250 MB free, and DataLoader needs 1,233 MB for 16 workers, so it had only 3")
        self.assertEqual([workers for workers, _ in self.fed(SMALL)], [3, 2, 1])
        self.assertNotIn("being ahead", self.printed)

    def test_dataloader_is_not_run_in_dockers_64_mb(self):
        self.assertEqual(self.run_kit("--only", "dataloader", shared_memory=64 << 20), 1)
        self.assert_failed(SMALL, "so it was not run")

    def test_an_unknown_part_is_refused(self):
        self.assertEqual(self.run_kit("--only", "copy,typo"), 2)
        self.assertIn("`typo` is not one of tests, tch", self.printed)
