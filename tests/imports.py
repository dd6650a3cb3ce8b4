"""What each source file imports, read from its text."""

import ast

from support import ROOT

PACKAGE = "pocket_arcade"


def module_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join([PACKAGE, *parts[parts[0] == "app" :]]).removesuffix(".__init__")


def imported_names(path):
    """Dotted names, inside functions too. Imports that only a type checker follows are left out."""
    nodes = [ast.parse(path.read_text(encoding="utf-8"))]
    while nodes:
        match node := nodes.pop():
            case ast.Import():
                yield from (alias.name for alias in node.names)
            case ast.ImportFrom():
                yield from (f"{node.module}.{alias.name}" for alias in node.names)
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                nodes += node.orelse
            case _:
                nodes += ast.iter_child_nodes(node)


def import_graph():
    """For each module of the package, those of its modules that it imports."""
    folders = ("app", "envs", "agents", "evaluation", "train")
    paths = {module_name(path): path for folder in folders for path in (ROOT / folder).rglob("*.py")}
    return {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for name in imported_names(path)
            if name.partition(".")[0] == PACKAGE
        }
        for module, path in paths.items()
    }
