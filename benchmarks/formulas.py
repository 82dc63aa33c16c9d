"""Formulas for benchmarks, read and checked without the product's own reader or checker."""

import bz2
import csv
import gzip
import lzma
import random
import re
from pathlib import Path

import numpy as np

from satfolio_server.formula.writer import dimacs_blocks

_OPENERS = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".lzma": lzma.open}


def choose_files(folder: Path, split: str | None = None, seed: int = 0) -> dict[str, str]:
    """Each file's kind, in random order. A manifest.csv may give path, split and kind."""
    if (manifest := folder / "manifest.csv").exists():
        rows = csv.DictReader(manifest.read_text().splitlines())
        files = [(row["path"], row["kind"]) for row in rows if split in (None, row["split"])]
    else:
        files = [(str(path.relative_to(folder)), "") for path in sorted(folder.rglob("*")) if path.is_file()]
    random.Random(seed).shuffle(files)
    return dict(files)


def read_literals(path: Path) -> np.ndarray:
    with _OPENERS.get(path.suffix, open)(path, "rb") as file:
        text = re.sub(rb"(?m)^\s*[cp].*$", b"", file.read()).partition(b"%")[0]
    return np.fromstring(text, np.int32, sep=" ") if text.strip() else np.zeros(0, np.int32)


def write_plain(literals: np.ndarray, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(dimacs_blocks(literals, int(np.abs(literals).max(initial=0))))


def shuffled(literals: np.ndarray, seed: int) -> np.ndarray:
    """The same formula with its variables renamed and flipped, and its clauses and their literals in another order."""
    draw, variables = np.random.default_rng(seed), int(np.abs(literals).max(initial=0))
    images = np.append(0, (1 + draw.permutation(variables)) * draw.choice([-1, 1], variables)).astype(np.int32)
    clauses = np.cumsum(literals == 0) - (literals == 0)
    places = draw.permutation(len(literals))[clauses] + np.where(literals == 0, 0.9, 0.8 * draw.random(len(literals)))
    return (np.sign(literals) * images[np.abs(literals)])[np.argsort(places)]


def satisfies(literals: np.ndarray, assignment: list[int]) -> bool:
    signed = np.array([0, *assignment])
    true_so_far = np.cumsum((signed[np.abs(literals)] == literals) & (literals != 0))[literals == 0]
    return bool((np.diff(true_so_far, prepend=0) > 0).all())


def easy_formula(clauses: int, seed: int = 0) -> np.ndarray:
    """Satisfiable 3-SAT, with the locality of an industrial encoding and two clauses for each variable."""
    draw, variables = np.random.default_rng(seed), clauses // 2
    table = np.zeros((clauses, 4), np.int32)
    table[:, :3] = (np.arange(clauses)[:, None] // 2 + draw.integers(0, 1000, (clauses, 3))) % variables + 1
    table[:, :3] *= draw.choice(np.array([-1, 1], np.int32), (clauses, 3))
    hidden = draw.choice(np.array([-1, 1], np.int32), variables + 1)
    table[:, 0] = np.abs(table[:, 0]) * hidden[np.abs(table[:, 0])]
    return table.ravel()
