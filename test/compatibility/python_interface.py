"""Prints the Python package's public interface, as facts that must stay true, one to a line.

A new name or a new optional parameter only adds lines.
"""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from inspect import Parameter

import gpucrypt


def function_facts(name: str, function: Callable) -> Iterator[str]:
    parameters = inspect.signature(function).parameters.values()
    required = 0
    for position, parameter in enumerate(parameters):
        if parameter.kind is Parameter.VAR_POSITIONAL:
            yield f"{name} takes any arguments"
        elif parameter.kind is Parameter.VAR_KEYWORD:
            yield f"{name} takes any keywords"
        else:
            optional = parameter.default is not Parameter.empty
            required += not optional
            default = f" = {parameter.default!r}" if optional else ""
            if parameter.kind is not Parameter.KEYWORD_ONLY:
                yield f"{name} takes argument {position}{default}"
            if parameter.kind is Parameter.POSITIONAL_OR_KEYWORD:
                yield f"{name} calls argument {position} {parameter.name}"
            if parameter.kind is not Parameter.POSITIONAL_ONLY:
                yield f"{name} takes keyword {parameter.name}{default}"
    yield f"{name} needs {required} arguments"


def class_facts(name: str, kind: type) -> Iterator[str]:
    for base in kind.__mro__[1:-1]:
        if not base.__name__.startswith("_"):
            yield f"{name} is a {base.__name__}"
    if dataclasses.is_dataclass(kind):
        yield from function_facts(name, kind)
    for member, value in inspect.getmembers(kind, inspect.isfunction):
        if not member.startswith("_"):
            yield from function_facts(f"{name}.{member}", value)


def facts() -> Iterator[str]:
    for name in gpucrypt.__all__:
        value = getattr(gpucrypt, name)
        if inspect.isclass(value):
            yield from class_facts(name, value)
        elif callable(value):
            yield from function_facts(name, value)
        else:
            yield f"{name} = {value!r}"


if __name__ == "__main__":
    print(*facts(), sep="\n")
