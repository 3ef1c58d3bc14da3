"""The interpreter as students' code finds it: the same on every run, and with no one to ask."""

import builtins
import contextlib
import importlib
import random
import site
import sys
import warnings
from typing import Any, NoReturn

import numpy as np
import numpy.random.bit_generator

# A family is loaded whole or not at all, so that no program can lean on a classmate's imports.
FAMILIES = {
    "pandas": "",
    "matplotlib": "pyplot backends.backend_agg",
    "scipy": "linalg optimize spatial special stats",
    "sklearn": "datasets linear_model metrics model_selection naive_bayes neighbors pipeline "
    "preprocessing svm tree",
}
_COMMON = "copy csv dataclasses fractions statistics string time typing __future__ numpy.ma"
_SEED = 20240229
# Python 3.10 overflows the machine's stack not far past this, and later ones run out of memory.
_DEEPEST = 10_000

_entropy = random.Random(_SEED)


def prepare() -> None:
    """Everything that can be done before a student's work is known."""
    for name in _COMMON.split():
        importlib.import_module(name)
    # BLAS takes its buffers at first use, and ends the process if a memory limit refuses them.
    square = np.eye(200)
    np.linalg.solve(square @ square, square[0])
    str(square[:2, :2])

    site.setquit()
    site.sethelper()
    vars(builtins).update(input=_input, display=_display, get_ipython=_Shell)
    sys.argv[:] = ["main.py"]
    vars(sys)["orig_argv"] = ["python", "main.py"]
    set_depth = sys.setrecursionlimit
    vars(sys)["setrecursionlimit"] = lambda limit: set_depth(min(limit, _DEEPEST))
    warnings.simplefilter("ignore")

    # Generators that are given no seed take one from here, in place of the system's entropy.
    vars(numpy.random.bit_generator)["randbits"] = _entropy.getrandbits
    plain_seed = random.Random.seed

    def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        plain_seed(self, _entropy.getrandbits(64) if a is None else a, version)

    random.Random.seed = seed  # type: ignore[method-assign]
    vars(random)["seed"] = seed.__get__(vars(random)["_inst"])


def preload(families: list[str]) -> None:
    for family in families:
        # If it fails here it will fail for the student too, who is then told why.
        with contextlib.suppress(Exception):
            importlib.import_module(family)
            for part in FAMILIES[family].split():
                importlib.import_module(f"{family}.{part}")


_seed_python, _seed_numpy, _seed_entropy = random.seed, np.random.seed, _entropy.seed


def reseed() -> None:
    _seed_python(_SEED)
    _seed_numpy(_SEED)
    _seed_entropy(_SEED + 1)


def _input(prompt: object = "") -> NoReturn:
    raise EOFError("input() has no one to answer it while work is being marked")


def _display(*values: object, **options: object) -> None:
    for value in values:
        print(value)


class _Shell:
    """What `get_ipython()` gives: it takes any request and does nothing."""

    def __getattr__(self, name: str) -> "_Shell":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def __call__(self, *arguments: object, **options: object) -> None:
        return None
