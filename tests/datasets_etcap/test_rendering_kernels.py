"""What the fast renderer is built on: its cache of compiled code, its lanes and its colour curves."""

import importlib.util
import sys

import numba
import numpy as np
import pytest

from datasets_etcap.simulator.rendering.fast import compiling
from datasets_etcap.simulator.rendering.fast.lanes import gather, lane_numbers, load, store, store_chosen
from datasets_etcap.simulator.rendering.fast.materials import to_linear, to_srgb
from datasets_etcap.simulator.rendering.threads import thread_count


@pytest.fixture
def import_kernel(tmp_path, monkeypatch):
    """Imports a kernel afresh from an install that cannot be written to, even by root."""
    (tmp_path / "__pycache__").write_text("a file, where numba wants a folder")
    source = tmp_path / "installed.py"
    source.write_text(f"from {compiling.__name__} import kernel\n@kernel\ndef double(x):\n    return 2 * x\n")
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))

    def run():
        spec = importlib.util.spec_from_file_location("installed", source)
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "installed", module)
        spec.loader.exec_module(module)
        assert module.double(21) == 42
        return "cached" if module.double.stats.cache_hits else "compiled"

    return run


def test_a_read_only_install_caches_in_the_users_folder_until_any_source_changes(import_kernel, monkeypatch):
    assert [import_kernel(), import_kernel()] == ["compiled", "cached"]
    monkeypatch.setattr(compiling, "_SOURCES_HASH", 1)
    assert import_kernel() == "compiled"


def test_it_works_with_nowhere_to_cache(import_kernel, tmp_path):
    (tmp_path / "home").write_text("not a folder either")
    assert [import_kernel(), import_kernel()] == ["compiled", "compiled"]


def test_lanes_gather_and_compact_as_numpy_does():
    @numba.njit
    def run(table, offsets, columns, chosen):
        found = gather(table, load(offsets, 0), 2)
        for column in range(4):
            store(columns, 16 * column, found[column])
        return store_chosen(chosen, 0, lane_numbers(), found[0] > 0.5)

    rng = np.random.default_rng(0)
    table, offsets = rng.random(100, np.float32), rng.integers(0, 94, 16, np.int32)
    columns, chosen = np.zeros((4, 16), np.float32), np.zeros(16, np.int32)
    count = run(table, offsets, columns, chosen)
    assert np.array_equal(columns, table[offsets + 2 + np.arange(4)[:, None]])
    assert np.array_equal(chosen[:count], np.flatnonzero(columns[0] > 0.5))


def test_the_colour_curves_follow_the_srgb_standard():
    @numba.njit
    def run(srgb, linear, decoded, encoded):
        for at in range(0, 256, 16):
            store(decoded, at, to_linear((load(srgb, at), 0.0, 0.0))[0])
            value = load(linear, at)
            store(encoded, at, to_srgb((value, value, value))[0])

    srgb = np.linspace(0, 1, 256, dtype=np.float32)
    linear = np.where(srgb < 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    decoded, encoded = np.zeros((2, 256), np.float32)
    run(srgb, linear, decoded, encoded)
    assert decoded == pytest.approx(linear, abs=0.002)
    assert encoded == pytest.approx(255 * srgb, abs=0.5)


@pytest.mark.parametrize(("setting", "expected"), [("3", 3), ("5,2", 5), ("", 64), ("0", 64), ("many", 64)])
def test_omp_num_threads_is_honoured(monkeypatch, setting, expected):
    monkeypatch.setattr(f"{thread_count.__module__}.available_cores", lambda: 64)
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert thread_count() == expected
