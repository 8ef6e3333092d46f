"""Writes api.md from the package's source and the public headers. Run it after changing either."""

import ast
import re
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = ROOT / "python/lockstep"
HEADER_FOLDERS = {"The kernels": "kernels/include/lockstep", "Plugins": "harness/plugin/include/lockstep"}
INTRODUCTION = """# API reference

[write_api.py](write_api.py) draws this page from the source. [Calling from Python](python.md) and
[Testing your kernel](testing.md) explain the use of these names.
"""


def exported_names(module: ast.Module) -> list[str]:
    (listing,) = (node for node in module.body if isinstance(node, ast.Assign) and "__all__" in ast.unparse(node))
    return list(ast.literal_eval(listing.value))


def block(code: str) -> str:
    return f"```text\n{code}\n```"


def signature(name: str, function: ast.FunctionDef) -> str:
    """Without the types, which editors show, and which overloads would repeat."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    text = f"{name}({ast.unparse(function.args)})".replace("'", '"')
    return block(textwrap.fill(text, 110, subsequent_indent="    ", break_on_hyphens=False))


def fields(definition: ast.ClassDef, lines: list[str]) -> str:
    listed = []
    for node in definition.body:
        if isinstance(node, ast.AnnAssign):
            comment = lines[node.lineno - 1].partition("#:")[2]
            listed.append(f"{ast.unparse(node.target)}: {ast.unparse(node.annotation)}" + (comment and f"  #{comment}"))
    return block("\n".join(listed)) if listed else ""


def entry(path: Path, name: str, title: str) -> str:
    source = path.read_text()
    body = ast.parse(source).body
    place, node = [
        (place, node)
        for place, node in enumerate(body)
        if getattr(node, "name", None) == name or ast.unparse(node).startswith(f"{name} = ")
    ][-1]
    if isinstance(node, ast.FunctionDef):
        parts = [signature(title, node), ast.get_docstring(node)]
    elif isinstance(node, ast.ClassDef):
        parts = [ast.get_docstring(node), fields(node, source.splitlines())]
    else:
        parts = [ast.literal_eval(ast.unparse(body[place + 1]))]
    return "\n\n".join([f"### {title}", *filter(None, parts)])


def package_sections() -> list[str]:
    top = ast.parse((PACKAGE / "__init__.py").read_text())
    homes = {
        alias.name: PACKAGE / f"{str(node.module).removeprefix('lockstep.')}.py"
        for node in ast.walk(top)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    sections = ["## lockstep"]
    for name in sorted(exported_names(top), key=lambda name: (name[0].isupper(), name)):
        path, defined = (PACKAGE / "report/page.py", "write_report") if name == "report" else (homes[name], name)
        sections.append(entry(path, defined, name))
    return sections


def drop_in_section(library: str) -> str:
    module = ast.parse((PACKAGE / f"{library}.py").read_text())
    names = ", ".join(f"`{name}`" for name in exported_names(module))
    return f"## lockstep.{library}\n\n{ast.get_docstring(module)}\n\nIt has its own {names}."


def header_section(title: str, folder: str) -> str:
    rows = [f"## C++: {title.lower()}", "", "| Header | For | Declares |", "| --- | --- | --- |"]
    for path in sorted((ROOT / folder).iterdir()):
        text = path.read_text()
        if path.name.startswith("ptx_"):  # Only lockstep's own code includes those.
            continue
        opening = re.sub(r"\s*(^|\n) ?(//|/\*|\*)\s*", " ", text)
        purpose = re.split(r"[.:](?=\s)", opening, maxsplit=1)[0].strip()
        declared = re.findall(
            r"^(?:(?:typedef )?(?:struct|class|enum class) (?:\[\[\w+\]\] )?(\w+)(?=[ :{])|(?:Plan<\w+>|Status) (\w+)\("
            r"|#define (LOCKSTEP_\w+)\()",
            text,
            re.MULTILINE,
        )
        names = ", ".join(f"`{name}`" for name in dict.fromkeys("".join(groups) for groups in declared))
        rows.append(f"| [{path.name}](../{folder}/{path.name}) | {purpose} | {names} |")
    return "\n".join(rows)


def page() -> str:
    sections = [*package_sections(), *map(drop_in_section, ("torch", "jax"))]
    sections += [header_section(title, folder) for title, folder in HEADER_FOLDERS.items()]
    return INTRODUCTION + "\n" + "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    (ROOT / "docs/api.md").write_text(page())
