"""What MkDocs adds to docs/, whose pages are written for a git host. `make docs` builds the site."""

import json
import os
import re
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File, Files, InclusionLevel
from site_tables import with_game_table

ROOT = Path(__file__).resolve().parents[1]
DOCS, README = ROOT / "docs", ROOT / "README.md"
CODE_OR_LINK = re.compile(r"(?ms)^(`{3,}).*?^\1$|`[^`\n]*`|\]\((?!\w+:|#)(?P<path>[^)#\s]+)")
UNSEARCHED = "---\nsearch:\n  exclude: true\n---\n\n"


def text_of(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def on_config(config: MkDocsConfig) -> None:
    """The navigation is the README's table of pages, whose bold rows begin the sections."""
    sections: list[dict[str, list[str]]] = []
    for cell in re.findall(r"(?m)^\| (.*?) \|", text_of(README).partition("\n## Pages\n")[2]):
        if cell.startswith("**"):
            sections.append({cell.strip("*"): (pages := [])})
        elif sections:
            pages += re.findall(r"\]\(docs/([^)#]+)\)", cell)
    config.nav = [{"Home": "index.md"}, *sections]


def front_page() -> str:
    """The README, and before its first section the protocol's, from the references' table on."""
    opening, heading, rest = text_of(README).partition("\n## ")
    _, mark, results = text_of(DOCS / "protocol.md").partition("<!-- references -->")
    if not mark:
        raise PluginError("docs/protocol.md lacks the mark <!-- references -->")
    section = CODE_OR_LINK.sub(
        lambda found: f"](docs/{found['path']}" if found["path"] else found[0], results.partition("\n## ")[0]
    )
    introduction = (
        "How well do common learners do on [the tasks of protocol 2](docs/protocol.md)?\n\n"
        "![The references' scores on each question](docs/media/protocol-questions.png)"
    )
    return f"{opening}\n## Reference results\n\n{introduction}\n{section}{heading}{rest}"


def fenced(code: str, language: str) -> str:
    return f"`````{language}\n{code.rstrip()}\n`````"


def source_page(path: Path) -> str:
    """A file or folder of the repository, as a git host would show it."""
    title = f"{UNSEARCHED}# `{path.relative_to(ROOT).as_posix()}`\n\n"
    if path.is_dir():
        names = sorted(entry.name for entry in path.iterdir() if not entry.name.startswith((".", "_")))
        return title + "\n".join(f"- [`{name}`]({name})" for name in names)
    download = f'<a class="md-button" href="{path.name}" download>Download</a>\n\n'
    if path.suffix != ".ipynb":
        return title + download + fenced(text_of(path), path.suffix.lstrip("."))
    cells = [(cell["cell_type"], "".join(cell["source"])) for cell in json.loads(text_of(path))["cells"]]
    return (
        UNSEARCHED
        + download
        + "\n\n".join(fenced(text, "python") if kind == "code" else text for kind, text in cells)
    )


def markdown_of(path: Path) -> str:
    if path == README:
        return front_page()
    if path.suffix != ".md":
        return source_page(path)
    return with_game_table(path.stem, text_of(path)) if path.parent == DOCS else text_of(path)


def address(path: Path) -> str:
    """Where the site has a file of the repository."""
    if path == README:
        return "index.md"
    if DOCS in path.parents:
        return path.relative_to(DOCS).as_posix()
    inside = f"source/{path.relative_to(ROOT).as_posix()}"
    return f"{inside}/index.md" if path.is_dir() else inside.removesuffix(".md") + ".md"


def relinked(path: Path, linked: list[Path]) -> str:
    """A page whose links lead to the site's own addresses. Their targets are added to `linked`."""

    def relink(found: re.Match[str]) -> str:
        if not found["path"]:
            return found[0]
        target = ((path if path.is_dir() else path.parent) / found["path"]).resolve()
        if not (target.exists() and target.is_relative_to(ROOT)):
            raise PluginError(f"{path.relative_to(ROOT)} links to {found['path']}, which the project lacks")
        if target not in linked and DOCS not in target.parents:
            linked.append(target)
        return "](" + Path(os.path.relpath(address(target), Path(address(path)).parent)).as_posix()

    return CODE_OR_LINK.sub(relink, markdown_of(path))


def on_files(files: Files, config: MkDocsConfig) -> None:
    """Every file that a page links to gets a page too, so no link needs a git host."""
    paths = [README, *sorted(DOCS.glob("*.md"))]
    for path in paths:  # which grows
        text, uri = relinked(path, paths), address(path)
        if DOCS in path.parents:
            files.src_uris[uri].content_string = text
            continue
        inclusion = InclusionLevel.INCLUDED if path == README else InclusionLevel.NOT_IN_NAV
        files.append(File.generated(config, uri, content=text, inclusion=inclusion))
        if path.is_file() and path.suffix != ".md":
            files.append(File.generated(config, uri.removesuffix(".md"), abs_src_path=str(path)))
