"""Exhaust the relay flow at sizes that take too long for CI. Fails if a search is cut short."""

import argparse
import sys

from check_command import Checked, search_relay

SEARCHES = {
    "unbounded": {"workers": 2, "rounds": 2, "crashes": 1, "in_flight": 0},
    "three-workers": {"workers": 3, "rounds": 1, "crashes": 0, "in_flight": 1},
}


def search(limits: list[object], workers: int, crashes: int, **size: int) -> Checked:
    arguments = "--workers", workers, "--crashes", crashes, *limits
    return search_relay(*arguments, shows_progress=True, **size)


def describe(searched: Checked) -> str:
    lines = [f"{name:<22}{status}" for name, status in searched.report["properties"].items()]
    for each in searched.report["coverage"]["searches"]:
        lines.append(f"{each['states']:,} states and {each['transitions']:,} transitions")
        lines.append(f"Bounds: {each['bounds']}")
        if each["stopped_because"]:
            lines.append(f"It stopped because {each['stopped_because']}")
    lines += [violation["explanation"] for violation in searched.report["violations"]]
    lines.append(f"{searched.seconds:.0f} s, and {searched.cpu_seconds:.0f} s of CPU")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=SEARCHES, help="run this search")
    parser.add_argument("--seconds", type=float, default=4 * 3600, help="for each search")
    parser.add_argument("--memory", type=int, default=8192, metavar="MB")
    options = parser.parse_args()
    limits = ["--seconds", options.seconds, "--memory", options.memory]
    failed = []
    for name in options.only or SEARCHES:
        searched = search(limits, **SEARCHES[name])
        print(f"{name}\n{describe(searched)}\n", flush=True)
        if not searched.is_exhausted:
            failed.append(name)
    if failed:
        sys.exit(f"not exhausted: {', '.join(failed)}")


if __name__ == "__main__":
    main()
