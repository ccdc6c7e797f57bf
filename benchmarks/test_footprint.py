"""Memory and start-up, each measured in fresh processes."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

CENTITICK = str(Path(sys.executable).with_name("centitick"))
BODIES = 1_000_000

# Not `ru_maxrss`, which a process inherits from its larger parent.
PEAK_MEMORY = f"""
from ecs.scenes import crowd
def kibibytes(name):
    return int(open("/proc/self/status").read().split(name)[1].split()[0])
crowd(100).run(1)
before = kibibytes("VmRSS:")
crowd({BODIES}).run(200)
print(kibibytes("VmHWM:") - before)
"""


def _seconds(*command, **environment):
    started = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - started


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's /proc")
def test_peak_memory(note):
    # A compile's own peak would hide part of the world's.
    _seconds(CENTITICK, "bench", "--bodies", "1", "--ticks", "1")
    kibibytes = int(subprocess.check_output([sys.executable, "-c", PEAK_MEMORY]))
    per_body = kibibytes * 1024 / BODIES
    note(f"peak resident memory of a crowd of {BODIES:,}: {per_body:.0f} bytes a body")
    assert 50 < per_body <= 256


def test_first_compile_of_the_largest_game(note, tmp_path):
    seconds = _seconds(CENTITICK, "run", "arena", "--ticks", "100", NUMBA_CACHE_DIR=str(tmp_path))
    note(f"first `centitick run arena`, compiling: {seconds:.1f} s")
    assert any(tmp_path.iterdir())


def test_start_up(note, tmp_path):
    short_run = (CENTITICK, "run", "wall", "--ticks", "100")
    cache = {"NUMBA_CACHE_DIR": str(tmp_path)}
    first = _seconds(*short_run, **cache)
    pairs = [
        (_seconds(*short_run, **cache), _seconds(sys.executable, "-c", "import numba"))
        for _ in range(9)
    ]
    warm, numba = map(statistics.median, zip(*pairs, strict=True))
    note(f"first `centitick run wall`, compiling: {first:.1f} s")
    note(f"later ones: {warm:.2f} s, {warm / numba:.1f}x `import numba` ({numba:.2f} s)")
    assert warm < first
