"""The check for circles, on small crates."""

import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[1] / "check_modules.py"

# `b` uses `a`, so a case has a circle if `a` uses `b`.
ROOT = "mod a; mod b; pub use a::A; pub use b::{B, make as build};"
B = "use crate::a::A;\npub struct B(A); pub fn make() {}"


class Circles(unittest.TestCase):
    def check(self, files):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in files.items():
                path = Path(folder, "src", name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(text)
            ended = subprocess.run([sys.executable, SCRIPT, folder], capture_output=True, text=True)
        self.printed = ended.stdout
        circles = re.findall("a circle of (.*)", ended.stdout)
        self.assertEqual((ended.returncode, ended.stderr), (int(bool(circles)), ""))
        return circles

    def test_each_way_to_name_an_item_makes_a_circle(self):
        for text in (
            "use crate::b::B;",
            "use super::b::B as Other;",
            "use crate::B;",
            "use {std::io, crate::{b::{self, B}}};",
            "use crate::b::{self}; fn f() { b::make() }",
            "use crate::b::*; fn f(_: B) {}",
            "fn f() { let _ = '\"'; crate::build() }",
            "pub use crate::b::B; fn f<'a>(_: &'a B) {}",
            "mod inner { use super::super::B; }",
            "struct S { #[cfg(test)] x: u8, y: crate::B }",
            "#[cfg(not(test))] use crate::B;",
        ):
            with self.subTest(text):
                self.assertEqual(self.check({"lib.rs": ROOT, "a.rs": f"pub struct A; {text}", "b.rs": B}), ["a, b"])
                self.assertIn("b.rs:1: use crate::a::A;", self.printed)

    def test_comments_strings_tests_and_reexports_make_none(self):
        for text in (
            "/// [`crate::B`]\n/* crate::B */",
            'const S: [&str; 2] = ["\\" crate::B", r#"" crate::B"#];',
            "#[cfg(test)] mod tests { use crate::B; }",
            "#[cfg(all(test, unix))] fn f<X, Y>(_: crate::B) {}",
            "pub(crate) use crate::b::{B, make}; fn f(make: S) { make.make() }",
        ):
            with self.subTest(text):
                self.assertEqual(self.check({"lib.rs": ROOT, "a.rs": f"pub struct A; {text}", "b.rs": B}), [])

    def test_a_parent_and_its_child_make_a_circle(self):
        files = {"lib.rs": "mod a;", "a/mod.rs": "mod c; struct A(self::c::C);", "a/c.rs": "pub struct C(super::A);"}
        self.assertEqual(self.check(files), ["a, a::c"])

    def test_folders_make_a_circle_although_their_files_do_not(self):
        files = {
            "lib.rs": "mod a; mod b; mod c;",
            "a/mod.rs": "mod high; mod low; pub use low::*;",
            "a/high.rs": "use crate::b::b;",
            "a/low.rs": "pub struct Low;",
            "b/mod.rs": "mod b; pub use b::b;",
            "b/b.rs": "pub fn b(_: crate::c::ByMacro) {}",
            "c.rs": "use crate::a::Low; define!(ByMacro);",
        }
        self.assertEqual(self.check(files), ["a, b, c"])
