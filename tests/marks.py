"""Sharing a test's cases between the README's test command and .ci/run."""

import importlib

import pytest


def slow_except(cases, *quick):
    """Return the cases for `parametrize`, with all but the `quick` ones marked slow."""
    cases = list(cases)
    assert all(case in cases for case in quick)
    return [case if case in quick else pytest.param(case, marks=pytest.mark.slow) for case in cases]


def import_ours(name):
    """Import a module of the project, or skip if it needs the extra that only .ci/run installs."""
    if name == "ecs.sb3":
        pytest.importorskip("stable_baselines3")
    return importlib.import_module(name)
