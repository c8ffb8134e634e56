"""The manual's Python programs run."""

import shutil

import pytest
from support import programs, run_python, write_tokenizer


def test_the_manuals_programs_run(folder, tmp_path):
    (tmp_path / "train").symlink_to(folder)
    found = programs("docs/python.md")
    assert len(found) >= 4
    for program in found:
        assert "Warning" not in run_python(program, cwd=tmp_path).stderr


def test_the_program_on_raw_text_runs(tmp_path):
    for name in ("gpt2", "web", "code"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "a.txt").write_text("in the ring\n" * 1000)
    write_tokenizer(tmp_path / "gpt2/tokenizer.json")
    (program,) = programs("docs/streams.md")
    assert "for a weight of 80.0%" in run_python(program, cwd=tmp_path).stdout


@pytest.mark.parametrize("program", programs("README.md"))
def test_the_readmes_program_trains(folder, tmp_path, program):
    shutil.copytree(folder, tmp_path / "imagenet/train")
    shortened = program.replace("range(90)", "range(1)").replace("(224)", "(32)")
    assert "samples/s" in run_python(shortened, cwd=tmp_path).stdout
