"""KenLM's Python interface. After `firth.kenlm.install()`, `import kenlm` gives this module."""

import sys

from firth.kenlm.model import (
    ARPALoadComplain,
    Config,
    FullScoreReturn,
    LanguageModel,
    LoadMethod,
    Model,
    State,
)

__all__ = [
    "ARPALoadComplain",
    "Config",
    "FullScoreReturn",
    "LanguageModel",
    "LoadMethod",
    "Model",
    "State",
    "install",
]


def install() -> None:
    """Make `import kenlm` give this module, in this process. Call it before importing its users."""
    sys.modules["kenlm"] = sys.modules[__name__]
