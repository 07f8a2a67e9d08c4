"""How a flow shows itself in a notebook. The runtime finds this by an entry point."""

from pointstamp_checker.pictures.dataflow import draw_plan
from pointstamp_spec.plan import Plan

# Notebooks say nothing of their theme, so the picture brings its own paper.
_PAPER = (
    "display: inline-block; max-width: 100%; overflow: auto; padding: 10px; border-radius: 8px; "
    "background: #fff; color: #1a2130; --picture-paper: #fff"
)


def display_of(plan: Plan) -> dict[str, str]:
    """By media type."""
    picture = draw_plan(plan)
    return {"text/html": f'<div style="{_PAPER}">{picture}</div>', "image/svg+xml": picture}
