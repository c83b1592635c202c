"""The table of views, and the checking of a request against a view's typed parameters."""

import inspect
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from firth._core.errors import InputError, one_of
from firth.web.asking import Shown

F = TypeVar("F", bound=Callable[..., Shown])

VIEWS: dict[str, Callable[..., Shown]] = {}
_LONGEST_TEXT = 20_000


def view(function: F) -> F:
    """Offer a function as a view. Its parameters after the first are the view's controls."""
    VIEWS[function.__name__] = function
    return function


def controls(function: Callable[..., Any]) -> dict[str, dict[str, Any]]:
    """Each parameter's type and default, with its choices or its least and greatest value."""
    found = {}
    for parameter in list(inspect.signature(function).parameters.values())[1:]:
        kind, about = parameter.annotation, {"default": parameter.default}
        if get_origin(kind) is Literal:
            kind, about["choices"] = str, get_args(kind)
        elif get_origin(kind) is Annotated:
            kind, about["min"], about["max"] = get_args(kind)
        found[parameter.name] = about | {"type": kind.__name__}
    return found


def checked(function: Callable[..., Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that a request has for a function. It may have others, for other views."""
    arguments = {}
    for name, about in controls(function).items():
        if (value := given.get(name)) is None:
            continue
        if about["type"] == "bool":
            value = value in (True, "true")
        elif about["type"] == "str":
            if len(value := str(value)) > _LONGEST_TEXT:
                raise InputError(f"{name} is over {_LONGEST_TEXT:,} characters. Shorten it.")
            one_of(name, value, about.get("choices", [value]))
        else:
            try:
                value = {"int": int, "float": float}[about["type"]](str(value))
            except ValueError:
                value = about["min"] - 1
            if not about["min"] <= value <= about["max"]:
                raise InputError(
                    f"{name} is {given[name]!r}. Use a number from {about['min']:,} to "
                    f"{about['max']:,}."
                )
        arguments[name] = value
    return arguments
