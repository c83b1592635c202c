"""Opening a model of any kind."""

from firth._core import modelfile
from firth._core.errors import InputError
from firth._core.files import PathLike
from firth.lm.model import KIND, LanguageModel
from firth.text.tokenizer import Splitter


def load(
    path: PathLike,
    *,
    tokenizer: Splitter | None = None,
    verify: bool = False,
    threads: int | None = None,
) -> LanguageModel:
    """Open a model that firth saved, or an ARPA file, compressed or not.

    tokenizer: the function that the model was trained with, if it was not firth's own.
    verify: check every byte against its checksum. Otherwise that is done only up to 64 MB,
        and a larger model is checked in 64 places.
    """
    if not modelfile.is_model_file(path):
        from firth.lm.arpa_reader import read_arpa

        return LanguageModel(*read_arpa(path, tokenizer, threads))
    contents = modelfile.read(path, verify=verify)
    if contents.kind != KIND:
        raise InputError(f"{path} holds a {contents.kind}, which this firth lacks. Upgrade firth.")
    with modelfile.damage_reported(path):
        return LanguageModel.from_contents(contents, tokenizer)
