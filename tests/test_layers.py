import ast
import importlib.util
import re
from pathlib import Path

import spikebits

PACKAGE = Path(spikebits.__file__).parent
TABLE = (Path(__file__).resolve().parents[1] / "docs/contributing.md").read_text(encoding="utf-8")
LAYER = {
    name: int(number)
    for number, names in re.findall(r"^\| (\d) \| (.*)", TABLE, re.MULTILINE)
    for name in re.findall(r"`(\w+)`", names)
}


def imported_modules(file):
    package = ".".join(["spikebits", *file.relative_to(PACKAGE).parts[:-1]])
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.level:
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}".split(".")[1] for alias in node.names)


def test_modules_import_from_their_own_layer_or_a_lower_one():
    upward = set()
    for file in PACKAGE.rglob("*.py"):
        own = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not own.startswith("__"):
            upward |= {
                (own, other) for other in imported_modules(file) if LAYER[other] > LAYER[own]
            }
    assert upward == {("results", "plot")}
