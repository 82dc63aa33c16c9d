"""The command line of Kissat and CaDiCaL. Their options take forms, such as `--no-NAME`, that argparse lacks."""

import math
import re
from collections.abc import Iterator, Sequence

USAGE = """\
usage: satfolio-solver [OPTION...] [FILE [PROOF]]

Solves a DIMACS formula, plain or compressed, from FILE or standard input. It asks the daemon at SATFOLIO_SERVER, and
without that solves here. It exits with 10 (SAT), 20 (UNSAT), 0 (unknown) or 1 (error).

  -q, --quiet             print no comments
  -n, --no-witness        print no assignment
  -t S, --time=S          give up after S seconds
  --lrat                  write PROOF as LRAT, not DRAT (default: if its name ends in .lrat)
  --binary, --no-binary   write PROOF in binary or as text (default: binary, unless PROOF is -)
  --check                 answer UNSAT only once its proof has been verified
  --relaxed               read a file that seems to be cut short
  -f, --force             as --relaxed; and write PROOF even over a file that looks like a formula
  --version, -h, --help

Kissat's and CaDiCaL's options for tuning and for more output, such as --sat, --unsat, --seed=1, --no-elim and -v, are
accepted and have no effect. Their other options, such as limits on conflicts, are refused.
"""

# By how their names begin, since each release adds more of the same families.
_TUNING = re.compile(
    "and|arena|backbone|bigbig|block|bump|chrono|compact|condition|congruence|cover|decay|decompose|deduplicate|"
    "definition|defrag|eager|elim|ema|equivalences|exteager|extract|factor|fastel|flush|focused|forcephase|forward|"
    "ifthenelse|ilb|incremental|inprob|inprocessing|instantiate|jumpreasons|lucky|mineffort|minimize|mode(init|int)|"
    "otfs|phase|preprocess|probe|profile|promote|radixsort|randec|realtime|recompute|reduce|reluctant|reorder|rephase|"
    "report|restart|restore|reverse|score|seed|shrink|shuffle|simplify|smallclauses|stabilize|stable|statistics|stats|"
    "substitute|subsume|sweep|target|terminateint|ternary|tier|transitive|transred|tumble|verbose|vivify|walk|warmup|"
    "check[a-z]|(basic|default|plain|sat|unsat|partial|colors?)$"
)
_SHORT_TUNING = re.compile(r"-([sv]|[LOP]\d*)")
_LONG = re.compile(r"--(no-)?([a-z][a-z0-9]*)(?:=(true|false|-?\d+(?:e\d)?))?")
_SHORT = {"-q": "--quiet", "-n": "--no-witness", "-f": "--force", "-h": "--help"}
_SWITCHES = ("quiet", "witness", "lrat", "binary", "check", "relaxed", "force", "version", "help")
_OTHER_PROOFS = ("frat", "idrup", "lidrup", "veripb")


class UsageError(Exception):
    pass


class Arguments:
    timeout: float | None = None
    witness = True
    lrat: bool | None = None
    binary: bool | None = None
    quiet = check = relaxed = force = version = help = False

    def __init__(self, words: Sequence[str]) -> None:
        files, remaining = [], iter(words)
        for word in remaining:
            if word == "-" or not word.startswith("-"):
                files.append(word)
            else:
                self._read_option(_SHORT.get(word, word), remaining)
        if len(files) > 2:
            raise UsageError(f"there is a formula and a proof already, so {files[2]!r} is one file too many")
        self.file = files[0] if files else "-"
        self.proof = files[1] if len(files) > 1 else None

    def _read_option(self, word: str, remaining: Iterator[str]) -> None:
        if word == "-t" or word.startswith("--time="):
            self.timeout = _seconds(next(remaining, "") if word == "-t" else word.removeprefix("--time="))
            return
        negation, name, value = long.groups() if (long := _LONG.fullmatch(word)) else (None, "", None)
        is_on = not negation and value not in ("false", "0")
        if name in _SWITCHES and not (negation and value):
            setattr(self, name, is_on)
        elif not (_TUNING.match(name) or _SHORT_TUNING.fullmatch(word) or (name in _OTHER_PROOFS and not is_on)):
            raise UsageError(f"the option {word!r} is not supported; --help lists those that are")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise UsageError(f"a time limit is a number of seconds above 0, not {text!r}")
