"""Turning numba's reports into a line of the user's, a cause, and what to write instead."""

import re
from pathlib import Path
from types import FunctionType

from ecs._compile.guards import quoted_line
from ecs._data.errors import SystemCompileError

# A report starts with the innermost failure, and then lists the calls that led to it.
_PLACE = re.compile(r'^File "(.+)", line (\d+):', re.MULTILINE)
_END_OF_CAUSE = re.compile(r"^\s*(File \"|During: |raised from|- Resolution failure for non)", re.M)
_NOISE = re.compile(
    r"\x1b\[[\d;]*m|^(Failed in nopython mode pipeline.*|- Resolution failure for literal.*)", re.M
)

_ADVICE = {
    r"(?:Untyped global name|reflected .* variable) '(\w+)'(?:: .*'(?:list|dict|set)'>| in glob)": (
        "the global {0} is a list, a dict or a set, which could change after compiling: "
        "make it a tuple or a numpy array, or keep what changes in a component"
    ),
    r"Untyped global name '(\w+)'": (
        "{0} cannot be used in compiled code, which takes numbers, tuples, numpy arrays, enums, "
        "components and plain functions; ecs.uncompiled(system) runs a system as Python"
    ),
    r"(?:Unknown attribute '(\w+)' of type|setattr: \()(?:.*?)view of (.*?\))(?:\)\.(\w+))?": (
        "{1} has no field '{0}{2}'"
    ),
    r"Unknown attribute '(\w+)' of type \w+World": (
        "a system's world has no '{0}'; ecs.SystemWorld lists what it has"
    ),
    r"Unknown attribute '(\w+)' of type Module\(<module '([\w.]+)'": (
        "{1}.{0} cannot be used in compiled code; write it as a plain function of your own"
    ),
    r"Unknown attribute '(\w+)' of type (\w+\(.*\))": "{1} has no field '{0}'",
    r"Unsupported use of cell variable": (
        "a variable that a comprehension or an inner function uses needs a value before it"
    ),
    r"Cannot unify (.+?) and (.+?) for '(\w+)": (
        "{2} holds both {0} and {1}, but a compiled variable keeps one type; use two variables"
    ),
    r"No conversion from .* to none": "a system returns nothing; write a bare `return`",
    r">>> setitem\(UniTuple": (
        "a tuple, such as a component's array, is a copy and cannot be changed: use world.edit"
    ),
    r"TypingError: (.*(?:in a system, not by|an item of).*)": "{0}",
    r"(?s)No implementation of function .*?>>> (.*?)\n": "compiled code has no {0}",
}


def _cause(report: str) -> str:
    cause = _END_OF_CAUSE.split(report)[0].strip()
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, cause):
            return advice.format(*found.groups(""))
    return cause


def _place(report: str, functions: list[FunctionType]) -> tuple[FunctionType, int]:
    for file, number in _PLACE.findall(report):
        for function in functions:
            code, line = function.__code__, int(number)
            within = any(line == each for _, _, each in code.co_lines())
            if within and Path(file).name == Path(code.co_filename).name:
                return function, line
    return functions[0], functions[0].__code__.co_firstlineno


def refusal(cause: object, functions: list[FunctionType]) -> SystemCompileError:
    """Say why a system, which is the first of the functions that it reaches, is not compiled."""
    report = _NOISE.sub("", str(cause))
    function, line = _place(report, functions)
    helper = "" if function is functions[0] else f"in {function.__name__}, "
    return SystemCompileError(
        f"{function.__code__.co_filename}:{line}: system {functions[0].__name__} cannot be "
        f"compiled: {helper}{_cause(report)}{quoted_line(function, line)}"
    )
