"""Sphinx configuration. Build with ``sphinx-build -W docs docs/_build``."""

import gc
import sys
from importlib.metadata import version as installed_version
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

# The pages are millions of small objects, which all live to the end.
gc.set_threshold(200_000)

project = "pointstamp"
release = version = installed_version("pointstamp")

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "guard_directive",
    "mathml",
    "picture_directives",
    "replay_directive",
    "rule_directive",
    "spec_directives",
    "theorem_pages",
]
exclude_patterns = ["_build"]
default_role = "code"

myst_enable_extensions = ["deflist", "dollarmath"]
myst_heading_anchors = 3

autodoc_member_order = "bysource"

html_theme = "furo"
html_title = project
html_static_path = ["_static"]
html_css_files = ["spec.css", "proofs.css"]
html_math_renderer = "mathml"
html_show_copyright = False
