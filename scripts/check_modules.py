"""Finds circles between the modules of Rust crates. The exit status is 1 if there are any.

One module depends on another if it names an item that the other defines, through however many re-exports.
Comments, `#[cfg(test)]` code, `mod` lines and the re-exports themselves do not count. A folder's own file and its
children, each child taken whole, must have no circle. That rules out any between files too.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

Name = tuple[str, ...]
Place = tuple[Path, int]

TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | [bc]?r(\#*)".*?"\1 | b?'(?:\\.[^']*|[^'\\])'
    | (?P<code> "(?:\\.|[^"\\])*" | (?:r\#|')?\w+ | :: | \.\.=? | \S )""",
    re.VERBOSE | re.DOTALL,
)
DEFINES = {"const", "enum", "fn", "macro_rules", "static", "struct", "trait", "type", "union"}
PATH_ATTRIBUTE = re.compile(r'(?<!cfg_attr \( test , )path = "(.*?)"')
SHOWN_FILES = 4


@dataclass
class Token:
    """A word or a sign; or an opening bracket, with what it encloses."""

    text: str
    place: Place
    inside: list["Token"] = field(default_factory=list)


@dataclass
class Module:
    folder: Path
    """Where its children's files are."""
    owner: Name
    """The module that has the file, which is not this one if this is written inline."""
    defined: set[str] = field(default_factory=set)
    imports: dict[str, list[Name]] = field(default_factory=lambda: defaultdict(list))
    """The paths behind each imported name, with globs under `*`."""
    mentions: list[tuple[Name, Place]] = field(default_factory=list)


def tokens_of(file: Path) -> list[Token]:
    text, line, position = file.read_text(), 1, 0
    groups: list[list[Token]] = [[]]
    for match in TOKEN.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        if match["code"] in (")", "]", "}"):
            groups.pop()
        elif match["code"]:
            groups[-1].append(token := Token(match["code"].removeprefix("r#"), (file, line)))
            if token.text in ("(", "[", "{"):
                groups.append(token.inside)
    return groups[0]


def without_tests(tokens: list[Token]) -> Iterator[Token]:
    ends: set[str] = set()
    for token in tokens:
        if ends:
            # A field ends at a comma, but an item may have commas in its generics.
            if token.text in DEFINES or token.text == "impl":
                ends.discard(",")
            if token.text in ends:
                ends = set()
        elif token.text == "[" and re.match(r"cfg \( (all \( )?test\b", spelled(token.inside)):
            ends = {";", "{", ","}
        else:
            yield token


def spelled(tokens: list[Token]) -> str:
    return " ".join(f"{token.text} {spelled(token.inside)}".strip() for token in tokens)


def use_tree(tokens: list[Token], prefix: Name = ()) -> Iterator[tuple[str, Name, Place]]:
    """Each name that a `use` brings in, with its path and line."""
    while tokens:
        length = next((at for at, token in enumerate(tokens) if token.text == ","), len(tokens))
        branch, tokens = tokens[:length], tokens[length + 1 :]
        words = [token.text for token in branch if token.text != "::"]
        path = prefix + tuple(words[:-2] if "as" in words else words)
        if path[-1] == "{":
            yield from use_tree(branch[-1].inside, path[:-1])
        else:
            path = path[:-1] if path[-1] in ("self", "*") else path
            yield path[-1] if words[-1] == "self" else words[-1], path, branch[0].place


class Crate:
    def __init__(self, root: Path) -> None:
        self.folder = root.parent
        self.modules: dict[Name, Module] = {(): Module(root.parent, ())}
        self.read((), tokens_of(root), at_top=True)

    def read(self, name: Name, group: list[Token], at_top: bool) -> None:
        module, tokens, at = self.modules[name], list(without_tests(group)), 0
        words = [token.text for token in tokens] + [""] * 3
        while at < len(tokens):
            token, end = tokens[at], at + 1
            if token.text == "use" and words[end] != "<":
                end = words.index(";", at)
                is_reexport = words[at - 1] == "pub" or (words[at - 2], words[at - 1]) == ("pub", "(")
                for alias, path, place in use_tree(tokens[at + 1 : end]):
                    module.imports[alias].append(path)
                    module.mentions += [] if is_reexport else [(path, place)]
            elif token.text == "mod":
                end = at + 3
                start = max(number for number in range(-1, at) if words[number] in (";", "{", ""))
                paths = PATH_ATTRIBUTE.findall(spelled(tokens[start + 1 : at]))
                self.read_child((*name, words[at + 1]), tokens[at + 2], paths)
            elif token.text in DEFINES:
                module.defined.update([words[at + 2 if words[end] in ("!", "mut") else end]] if at_top else [])
            elif token.inside:
                self.read(name, token.inside, at_top=False)
            elif token.text.isidentifier() and words[at - 1] not in (".", "::", "fn"):
                while words[end] == "::" and words[end + 1].isidentifier():
                    end += 2
                # A lone word in lower case that is not called is a variable or a field.
                if end > at + 1 or token.text[0].isupper() or words[end] in ("(", "!", "::"):
                    module.mentions.append((tuple(words[at:end:2]), token.place))
            at = end

    def read_child(self, name: Name, body: Token, paths: list[str]) -> None:
        parent = self.modules[name[:-1]]
        if body.text == "{":
            self.modules.setdefault(name, Module(parent.folder / (paths or name)[-1], parent.owner))
            self.read(name, body.inside, at_top=True)
            return
        stem = parent.folder / name[-1]
        usual = stem / "mod.rs" if (stem / "mod.rs").exists() else stem.with_suffix(".rs")
        self.modules.setdefault(name, Module(stem, name))
        for file in [body.place[0].parent / path for path in paths] or [usual]:
            self.read(name, tokens_of(file), at_top=True)

    def resolve(self, scope: Name, path: Name, seen: tuple[tuple[Name, Name], ...] = ()) -> set[Name]:
        """The full names of what `path` may mean in `scope`. It is empty for what other crates define."""
        if not path:
            return {scope}
        if (scope, path[:1]) in seen:
            return set()
        module, word, rest, deeper = self.modules[scope], path[0], path[1:], (*seen, (scope, path[:1]))
        if word in ("crate", "super", "self"):
            found = {{"crate": (), "super": scope[:-1], "self": scope}[word]}
        elif (*scope, word) in self.modules and (rest or word not in module.imports):
            found = {(*scope, word)}
        elif word in module.imports:
            imported = module.imports[word]
            # In `use resize::resize`, the first word is the module and not what is being imported.
            inner = seen if (*scope, word) in self.modules and all(len(each) > 1 for each in imported) else deeper
            found = {name for each in imported for name in self.resolve(scope, each, inner)}
        elif word in module.defined:
            found = {(*scope, word)}
        else:
            globs = {name for each in module.imports.get("*", []) for name in self.resolve(scope, each, deeper)}
            found = {name for glob in globs & self.modules.keys() for name in self.resolve(glob, (word,), deeper)}
        names = found - self.modules.keys()
        for inside in found & self.modules.keys():
            further = self.resolve(inside, rest, seen)
            # A name that is neither imported nor seen to be defined is defined by a macro.
            is_hidden = rest and not further and not {rest[0], "*"} & self.modules[inside].imports.keys()
            names |= {(*inside, rest[0])} if is_hidden else further
        return names

    def circles(self) -> Iterator[str]:
        # By folder, then by user and used: the files and lines that make each dependency.
        folders: dict[Name, dict[tuple[Name, Name], set[Place]]] = defaultdict(lambda: defaultdict(set))
        for scope, module in self.modules.items():
            for path, place in module.mentions:
                for item in self.resolve(scope, path) - self.modules.keys():
                    user, used = module.owner, self.modules[item[:-1]].owner
                    if user != used:
                        depth = next(depth for depth in range(len(item) + 1) if user[:depth] != used[:depth])
                        folders[user[: depth - 1]][user[:depth], used[:depth]].add(place)
        for _, edges in sorted(folders.items()):
            reach = {user: reached_from(user, list(edges)) for user, _ in edges}
            knots = {tuple(sorted(other for other in reach[one] if one in reach.get(other, ()))) for one in reach}
            for knot in sorted(filter(None, knots)):
                yield f"{self.folder}: a circle of {', '.join(map(shown, knot))}"
                for (user, used), places in sorted(edges.items()):
                    if user in knot and used in knot:
                        yield f"  {shown(user)} -> {shown(used)}"
                        yield from quoted(places)


def reached_from(start: Name, edges: list[tuple[Name, Name]]) -> set[Name]:
    reached: set[Name] = set()
    while more := {used for user, used in edges if user == start or user in reached} - reached:
        reached |= more
    return reached


def shown(name: Name) -> str:
    return "::".join(name) or "the root"


def quoted(places: set[Place]) -> Iterator[str]:
    """The first line in each file."""
    firsts = sorted(dict(sorted(places, reverse=True)).items())
    for file, line in firsts[:SHOWN_FILES]:
        yield f"    {file}:{line}: {file.read_text().splitlines()[line - 1].strip()}"
    if len(firsts) > SHOWN_FILES:
        yield f"    and {len(firsts) - SHOWN_FILES} more files"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crates", nargs="*", type=Path, help="folders that hold a src/ (default: crates/*)")
    folders = parser.parse_args().crates or sorted(path.parent for path in Path("crates").glob("*/src"))
    if not folders:
        parser.error("there is no crates/ here; name the crates' folders")
    lines: list[str] = []
    for folder in folders:
        roots = [root for root in (folder / "src/lib.rs", folder / "src/main.rs") if root.exists()]
        if not roots:
            parser.error(f"{folder} has neither src/lib.rs nor src/main.rs")
        lines += [line for root in roots for line in Crate(root).circles()]
    print("\n".join(lines) or f"No circles in {', '.join(folder.resolve().name for folder in folders)}")
    return int(bool(lines))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except OSError as error:
        sys.exit(f"error: {error}")
