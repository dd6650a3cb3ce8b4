"""The site that `make docs` has built, as a reader with a phone sees it."""

import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import pytest
from support import PAGES, ROOT

from pocket_arcade.envs.registry import OUR_GAMES

pytestmark = pytest.mark.browser

SITE, PHONE = ROOT / "build" / "site", {"width": 375, "height": 740}


@pytest.fixture(scope="module")
def address():
    assert (SITE / "index.html").exists(), "run `make docs`"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def page(browser, address):
    page, requested = browser.new_page(viewport=PHONE, base_url=address), []
    page.context.on("request", lambda request: requested.append(request.url))
    yield page
    page.close()
    assert requested
    assert all(url.startswith(address) for url in requested)


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_every_link_leads_to_a_file_and_nothing_loads_from_another_host():
    pages = set(SITE.rglob("*.html")) - {SITE / "404.html"}
    assert SITE / "source" / "examples" / "ppo.py.html" in pages
    for page in pages:
        for tag, target in re.findall(
            r'<(\w+)[^>]* (?:href|src)="([^"#]+)', page.read_text(encoding="utf-8")
        ):
            is_outside_link = tag == "a" and target.startswith("https://")
            assert is_outside_link or (page.parent / unquote(target)).exists(), (page, target)


@pytest.mark.parametrize("source", PAGES[1:], ids=lambda page: page.stem)
def test_the_site_reads_a_page_as_a_git_host_does(source):
    from markdown_it import MarkdownIt

    def outline(html):
        return re.findall(r"<(h\d|li|ol|ul|pre|em|strong|img)[ >]", html)

    article = (SITE / f"{source.stem}.html").read_text(encoding="utf-8").split("article class=")[1]
    hosted = MarkdownIt().enable("table").render(source.read_text(encoding="utf-8"))
    assert outline(article.partition("</article>")[0]) == outline(hosted)


def test_the_front_page_has_the_results_and_the_search_finds_the_reference(page):
    page.goto("index.html")
    assert "ppo" in page.locator("#reference-results ~ * table").first.inner_text()
    assert fits(page)
    page.locator(".md-header__button[for=__search]").click()
    page.get_by_placeholder("Search").press_sequentially("manhattan_bonus")
    page.locator(".md-search-result__link[href*='reference.html']").first.wait_for()


@pytest.mark.parametrize("spec", OUR_GAMES, ids=lambda spec: spec.name)
def test_a_games_page_opens_with_its_animation_and_its_table(page, spec):
    page.goto(f"{spec.name}.html")
    assert page.locator("h1 + p > img").evaluate("image => image.naturalWidth")
    tables = page.locator("h1 + p + .tabbed-set table").all_text_contents()
    for env_id, table in zip(spec.ids, tables, strict=True):
        assert env_id in table
        assert re.search(r"expert -?\d", table)
    assert fits(page)


def test_an_example_can_be_read_and_downloaded(page):
    page.goto("examples.html")
    page.locator("article").get_by_role("link", name="corridor.py").first.click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_bytes() == (ROOT / "examples" / "corridor.py").read_bytes()
