"""Fast probabilistic models of language.

Names load on first use, so that `import firth` imports neither NumPy nor Numba.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

_HOMES = {
    "Corpus": "firth.text.corpus",
    "FirthError": "firth._core.errors",
    "FirthWarning": "firth._core.errors",
    "LanguageModel": "firth.lm.model",
    "Tokenizer": "firth.text.tokenizer",
    "load": "firth.loading",
    "show_progress": "firth._core.progress",
    "Discount": "firth.lm.estimators",
    "Estimator": "firth.lm.estimators",
    "NBest": "firth.lm.nbest",
    "compare": "firth.lm.comparison",
    "filter_documents": "firth.lm.filtering",
    "ladder": "firth.lm.ladder",
    "mix": "firth.lm.mixing",
    "plot": "firth.plots",
    "rescore": "firth.lm.rescoring",
    "Vectors": "firth.vectors.model",
    "stability": "firth.vectors.experiments",
    "study": "firth.vectors.experiments",
    "contextual": "firth.vectors.contextual",
    "Speller": "firth.spell.speller",
    "edit_distance": "firth.spell.distance",
    "align": "firth.spell.distance",
    "HiddenMarkovModel": "firth.hmm.hidden",
    "ImpossibleError": "firth.hmm.hidden",
    "MarkovChain": "firth.hmm.chain",
    "Tagger": "firth.hmm.tagger",
    "Treebank": "firth.hmm.treebank",
    "GuessingGame": "firth.hmm.game",
    "Analysis": "firth.analysis.analysis",
    "project": "firth.analysis.projection",
    "scatter": "firth.analysis.scatter",
}
__all__ = list(_HOMES)

if TYPE_CHECKING:
    from firth._core.errors import FirthError as FirthError
    from firth._core.errors import FirthWarning as FirthWarning
    from firth._core.progress import show_progress as show_progress
    from firth.analysis.analysis import Analysis as Analysis
    from firth.analysis.projection import project as project
    from firth.analysis.scatter import scatter as scatter
    from firth.hmm.chain import MarkovChain as MarkovChain
    from firth.hmm.game import GuessingGame as GuessingGame
    from firth.hmm.hidden import HiddenMarkovModel as HiddenMarkovModel
    from firth.hmm.hidden import ImpossibleError as ImpossibleError
    from firth.hmm.tagger import Tagger as Tagger
    from firth.hmm.treebank import Treebank as Treebank
    from firth.lm.comparison import compare as compare
    from firth.lm.estimators import Discount as Discount
    from firth.lm.estimators import Estimator as Estimator
    from firth.lm.filtering import filter_documents as filter_documents
    from firth.lm.ladder import ladder as ladder
    from firth.lm.mixing import mix as mix
    from firth.lm.model import LanguageModel as LanguageModel
    from firth.lm.nbest import NBest as NBest
    from firth.lm.rescoring import rescore as rescore
    from firth.loading import load as load
    from firth.plots import plot as plot
    from firth.spell.distance import align as align
    from firth.spell.distance import edit_distance as edit_distance
    from firth.spell.speller import Speller as Speller
    from firth.text.corpus import Corpus as Corpus
    from firth.text.tokenizer import Tokenizer as Tokenizer
    from firth.vectors.contextual import contextual as contextual
    from firth.vectors.experiments import stability as stability
    from firth.vectors.experiments import study as study
    from firth.vectors.model import Vectors as Vectors


def __getattr__(name: str) -> Any:
    if name == "kenlm":
        return import_module("firth.kenlm")
    if name not in _HOMES:
        raise AttributeError(f"module 'firth' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name]), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
