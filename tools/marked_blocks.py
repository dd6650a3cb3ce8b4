"""The parts of a page that a program writes."""

from pathlib import Path


def fill(page: Path, blocks: dict[str, str]) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- /name -->`, for each name."""
    text = page.read_text(encoding="utf-8")
    for name, block in blocks.items():
        opening, closing = f"<!-- {name} -->", f"<!-- /{name} -->"
        before, _, rest = text.partition(opening)
        _, closed, after = rest.partition(closing)
        if not closed:
            raise ValueError(f"{page} lacks the marks {opening} and {closing}")
        text = f"{before}{opening}\n\n{block}\n\n{closing}{after}"
    page.write_text(text, encoding="utf-8")
