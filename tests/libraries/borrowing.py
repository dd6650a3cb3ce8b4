"""Virtual environments for other libraries, and running them with no network."""

import os
import subprocess
import sysconfig
import venv

from support import ROOT

NO_TELEMETRY = {
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_HUB_OFFLINE": "1",
    "INSPECT_EVAL_CTL_SERVER": "false",
    "RAY_USAGE_STATS_ENABLED": "0",
    "WANDB_MODE": "disabled",
}


def python_with(name, *requirements):
    """The environment borrows our packages, torch among them, and holds only what the library adds."""
    folder = ROOT / "build" / "libraries" / name.replace(" ", "-").lower()
    python = folder / "bin" / "python"
    venv.create(folder, symlinks=True)
    borrowed = f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n"
    next(folder.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(borrowed)
    pip = [python, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-conflicts"]
    subprocess.run([*pip, *requirements], check=True)
    return python


def run_offline(folder, *command):
    """In a network namespace of its own. The program brings its loopback up."""
    variables = os.environ | NO_TELEMETRY | {"PYTHONPATH": str(ROOT / "tests" / "cluster")}
    isolated = ["unshare", "--map-root-user", "--net", *command]
    done = subprocess.run(isolated, cwd=folder, env=variables, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]
