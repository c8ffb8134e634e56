"""No fault in examining the machine turns a GPU's run into the CPU's."""

from stand_ins import KitTest
from stand_ins.program import GPU_TESTS


class Machine(KitTest):
    def assert_ran_on_the_gpu(self):
        self.assertTrue(self.results()["on_gpu"])
        self.assertEqual(self.part("Tests")["tests"], dict.fromkeys(GPU_TESTS, "ok"))

    def test_a_probe_that_hangs_is_a_failure_and_every_other_part_runs_on_the_gpu(self):
        self.assertEqual(self.run_kit("--limit", "5", faults={"import torch": "hang"}), 1)
        self.assert_failed("Machine", "the probe of torch: it was stopped at its limit of 5 s")
        self.assert_ran_on_the_gpu()
        others = self.results()["parts"][1:]
        self.assertEqual([part["status"] for part in others], ["passed"] * 14)
        self.assertEqual({run["ran_on_gpu"] for part in others for run in part.get("runs", [])}, {True})
        self.assertEqual(self.results()["machine"]["gpu"], {"name": "Listed", "bytes": 81559 << 20})
        self.assertEqual(self.results()["machine"]["nvidia_smi"], ["Listed, 580.1"])

    def test_any_other_fault_is_a_failure_too(self):
        blind = {"torch_has_gpu": False}
        for words, machine in {
            "the probe of torch: it died of signal 9": {"faults": {"import torch": "crash"}},
            "the probe of torch: it gave no answer": {"faults": {"import torch": "nothing"}},
            "raised JSONDecodeError": {"faults": {"import torch": '{"gpu"}'}},
            "this torch cannot use the GPU (Listed, 580.1)": blind,
            "nvidia-smi: it ended with status 3": {"faults": {"nvidia-smi": "fail"}, **blind},
            "nvidia-smi: it lists no GPU": {"faults": {"nvidia-smi": "No devices were found"}, **blind},
            "counting cores: it ended with status 3": {"faults": {"cores": "fail"}},
        }.items():
            with self.subTest(words):
                self.assertEqual(self.run_kit("--only", "tests", **machine), 1)
                self.assert_failed("Machine", words)
                self.assert_ran_on_the_gpu()

    def test_torch_finds_a_gpu_without_nvidia_smi(self):
        self.assertEqual(self.run_kit("--only", "tests", tools=[]), 0)
        self.assert_ran_on_the_gpu()

    def test_with_no_sign_of_a_gpu_or_a_hidden_one_the_kit_runs_on_the_cpu_and_says_so(self):
        for machine in ({"tools": []}, {"CUDA_VISIBLE_DEVICES": ""}):
            self.assertEqual(self.run_kit(torch_has_gpu=False, **machine), 0)
            self.assertEqual(self.part("Tests")["tests"], {"values::conversions::cpu": "ok"})
            self.assertEqual((self.results()["on_gpu"], self.results()["goals"]), (False, []))
            self.assertIn("NO GPU WAS USED", self.printed)

    def test_a_gpu_can_be_required(self):
        self.assertEqual(self.run_kit("--only", "tests", "--require-gpu", tools=[], torch_has_gpu=False), 1)
        self.assert_failed("Machine", "this torch cannot use the GPU (none is listed)")

    def test_another_release_of_torch_is_refused_by_name_and_leaves_no_earlier_pass(self):
        self.assertEqual(self.run_kit("--only", "copy"), 0)
        self.assertEqual(self.run_kit(torch="2.1.1"), 1)
        self.assertIn("has 2.1.1); install torch==2.11.0", self.printed)
        self.assertEqual((self.results()["passed"], self.results()["parts"]), (False, []))
