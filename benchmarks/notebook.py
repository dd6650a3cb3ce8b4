"""How fast real-time games run in JupyterLab: python benchmarks/notebook.py

It needs what `make test-browser` needs. Browser, server and kernel share the machine.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

from browser.lab import Notebook, chromium, jupyterlab
from page import keep, number, table
from run_all import hardware

GAMES = {"BallDodge-v0": "", "CommandInputArcade-v0": "", "Duel-v0": 'opponent="self-play"'}
SECONDS, ROUNDS = 2, 3  # a player who stands still lasts as long
COUNT_PICTURES = """async seconds => {
    const context = document.querySelector(".pocket-arcade canvas").getContext("2d");
    let count = 0;
    context.putImageData = (...picture) => {
        count++;
        CanvasRenderingContext2D.prototype.putImageData.apply(context, picture);
    };
    const started = performance.now();
    await new Promise(done => setTimeout(done, 1000 * seconds));
    return [count, (performance.now() - started) / 1000];
}"""


def measure(notebook: Notebook, env_id: str, options: str) -> tuple[float, float]:
    """New pictures on the canvas per second, and the kernel's processor milliseconds for each."""
    totals = []
    for _ in range(ROUNDS):
        notebook.play(f"{env_id!r}, seed=0, {options}").locator(".pa-status").click()
        notebook.page.keyboard.press("ArrowDown")
        started = notebook.value("time.process_time()")
        pictures, seconds = notebook.page.evaluate(COUNT_PICTURES, SECONDS)
        totals.append((pictures, seconds, notebook.value("time.process_time()") - started))
    pictures, seconds, work = map(sum, zip(*totals, strict=True))
    return pictures / seconds, 1000 * work / pictures


if __name__ == "__main__":
    with chromium() as browser, TemporaryDirectory() as folder, jupyterlab(browser, Path(folder)) as notebook:
        rows = [[f"`{name}`", *map(number, measure(notebook, name, rest))] for name, rest in GAMES.items()]
    figures = table(["Id", "Frames per second", "Kernel's CPU ms per frame"], rows)
    keep("notebooks", "speed", f"{figures}\n\n<sub>`python benchmarks/notebook.py` on {hardware()}.</sub>")
