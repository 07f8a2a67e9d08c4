"""Small sites, built with the manual's own configuration and a few of the theorems."""

import os
import subprocess
import sys
from pathlib import Path

from pointstamp_proofs import dataflow, order

ROOT = Path(__file__).parents[2]


def one_small_theorem():
    return order.theorems()[:1]


def notification_safety():
    return [theorem for theorem in dataflow.theorems() if theorem.name == "notification-safety"]


def showing(*rules):
    return "".join(f"```{{rule}} {name}\n```\n" for name in rules)


def python(*arguments, first_on_path=ROOT):
    path = os.pathsep.join(map(str, [first_on_path, ROOT]))
    environment = {**os.environ, "PYTHONPATH": path}
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment)


def build(folder, index, theorems, first_on_path=ROOT):
    """The finished process, and the HTML of each page by its name."""
    labels = "(trusted)=\n(reading-a-theorem)=\n(example-progress)=\n(example-recovery)=\n"
    contents = "```{toctree}\nspec/theorems/index\n```\n"
    folder.mkdir(exist_ok=True)
    (folder / "index.md").write_text(f"{labels}# Title\n\n{index}\n\n{contents}")
    options = ["-W", "--keep-going", "-q", "-D", f"theorems={__name__}:{theorems.__name__}"]
    site = folder / "_build"
    arguments = ["-m", "sphinx", *options, "-c", ROOT / "docs", folder, site]
    finished = python(*arguments, first_on_path=first_on_path)
    pages = {page.relative_to(site).as_posix(): page.read_text() for page in site.rglob("*.html")}
    return finished, pages
