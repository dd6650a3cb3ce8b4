"""Chromium, and a JupyterLab on loopback with one notebook open in it."""

import ast
import base64
import io
import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
from PIL import Image

PATIENCE = 90  # seconds, in which a game may have to compile
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
SERVER_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--expose-app-in-browser",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LanguageServerManager.autodetect=False",
]
KERNEL = {"name": "python3", "display_name": "Python 3"}
# Counts the widget's requests, and can hold back all that the page sends.
SLOW_LINK = """
window.link = {delay: 0, requests: 0};
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (data) {
  link.requests += (typeof data === "string" ? data : new TextDecoder().decode(data)).includes('"script"');
  link.delay ? setTimeout(() => send.call(this, data), link.delay) : send.call(this, data);
};
"""


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "install Chromium, or name it in the variable CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def jupyterlab(browser, folder):
    notebook = {"cells": [], "metadata": {"kernelspec": KERNEL}, "nbformat": 4, "nbformat_minor": 5}
    (folder / "game.ipynb").write_text(json.dumps(notebook))
    settings = folder / "settings" / "@jupyterlab" / "apputils-extension"
    settings.mkdir(parents=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    homes = ["JUPYTER_CONFIG", "JUPYTER_DATA", "JUPYTER_RUNTIME", "JUPYTERLAB_WORKSPACES"]
    token, variables = secrets.token_hex(), {f"{name}_DIR": str(folder / "home") for name in homes}
    variables |= {"JUPYTERLAB_SETTINGS_DIR": str(folder / "settings"), "IPYTHONDIR": str(folder / "home")}
    command = [sys.executable, "-m", "jupyterlab", *SERVER_OPTIONS]
    with (folder / "server.log").open("w") as log:
        server = subprocess.Popen(
            command, cwd=folder, env=os.environ | variables | {"JUPYTER_TOKEN": token}, stdout=log, stderr=log
        )
    try:
        started = folder / "home" / f"jpserver-{server.pid}.json"
        url = json.loads(until(lambda: started.exists() and started.read_text()))["url"]
        page = browser.new_page(viewport={"width": 1100, "height": 1900}, has_touch=True)
        yield Notebook(page, f"{url}lab/tree/game.ipynb?token={token}")
        page.close()
    finally:
        server.terminate()
        server.wait()


class Notebook:
    def __init__(self, page, url):
        self.page, self.errors = page, []
        self.games = page.locator(".pocket-arcade")
        self._touch = page.context.new_cdp_session(page)
        page.set_default_timeout(PATIENCE * 1000)
        page.add_init_script(SLOW_LINK)
        page.goto(url)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status === 'idle'"
        )
        page.on("pageerror", lambda error: self.errors.append(error))
        self.value("0", after="import os, time, pocket_arcade as pa")

    def run(self, code):
        """Runs the notebook's one cell again, with this code."""
        self.page.evaluate(
            """async code => {
                jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.setSource(code);
                await jupyterapp.commands.execute("notebook:run-cell");
            }""",
            code,
        )

    def play(self, arguments):
        """Returns the game's element. The kernel calls the widget `game`."""
        self.run(f"game = pa.play({arguments})\ngame")
        until(lambda: self.picture().any())
        return self.games.first

    def value(self, expression, after=""):
        answer = self.page.evaluate(
            """async ([code, value]) => {
                const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
                const request = { code, silent: true, user_expressions: { value } };
                return (await kernel.requestExecute(request).done).content;
            }""",
            [after, f"repr({expression})"],
        )
        answer = answer.get("user_expressions", {}).get("value", answer)
        assert answer["status"] == "ok", answer["evalue"]
        return ast.literal_eval(ast.literal_eval(answer["data"]["text/plain"]))

    def steps(self, name="game"):
        return self.value(f"int({name}.env.batch.state.episodes.steps[0])")

    def picture(self, number=0):
        address = self.games.nth(number).locator("canvas").evaluate("canvas => canvas.toDataURL()")
        return np.array(Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGB"))

    def spot(self, x, y):
        """Where a pixel of the first game is on the page."""
        canvas = self.games.first.locator("canvas")
        box = canvas.bounding_box()
        scale = box["width"] / int(canvas.get_attribute("width"))
        return box["x"] + x * scale, box["y"] + y * scale

    def button(self, label):
        box = self.games.first.get_by_role("button", name=label, exact=True).bounding_box()
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def touch(self, phase, *fingers):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        self._touch.send("Input.dispatchTouchEvent", {"type": f"touch{phase}", "touchPoints": points})

    def requests_during(self, seconds):
        before = self.page.evaluate("link.requests")
        self.page.wait_for_timeout(seconds * 1000)
        return self.page.evaluate("link.requests") - before
