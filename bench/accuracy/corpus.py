"""Lists of labelled applications, and how gpurunctl is asked about them."""
import argparse
import csv
import hashlib
import os
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sysroot import build_sysroot

LISTS = Path(__file__).resolve().parent / "lists"
BUILD = LISTS.parents[2] / "build"
GPURUNCTL = Path(os.environ.get("GPURUN_BIN", BUILD / "bin")) / "gpurunctl"


@dataclass
class Application:
    package: str
    label: str
    explain: list[str]


def add_list_options(parser: argparse.ArgumentParser, default: list[Path]) -> None:
    parser.add_argument("lists", nargs="*", type=Path, metavar="LIST", default=default,
                        help="a TSV file with the columns package, command, label and extra_packages")
    parser.add_argument("--root", type=Path, help="a sysroot that already has the lists' packages")


def sysroot_for(rows: list[dict[str, str]]) -> Path:
    packages = {name for row in rows for name in [row["package"], *(row.get("extra_packages") or "").split()]}
    root = BUILD / "corpus" / hashlib.sha256(" ".join(sorted(packages)).encode()).hexdigest()[:12]
    if not root.exists():
        build_sysroot(packages, root)
    return root


def load_list(path: Path, root: Path | None) -> list[Application]:
    """Without `root`, the list's packages are unpacked into one under build/corpus, once."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    if not rows or not all(row.get(key) for row in rows for key in ("package", "command", "label")):
        sys.exit(f"{path}: every row needs the tab-separated columns package, command and label")
    explain = [str(GPURUNCTL), "explain", "--json", "--no-rules", "--no-cache",
               "--root", str(root or sysroot_for(rows)), "--"]
    return [Application(row["package"], row["label"], [*explain, row["command"]]) for row in rows]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def run(main: Callable[[], None]) -> None:
    if not os.access(GPURUNCTL, os.X_OK):
        sys.exit(f"{GPURUNCTL} is missing: run scripts/build")
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"{error.cmd[0]} failed; the lists need the package sources of Debian 12:\n{error.stderr}")
    except OSError as error:
        sys.exit(str(error))
