import io
import json
import os
import runpy
import shutil
import sys
from types import SimpleNamespace

import pytest

from .endpoint import endpoint
from .pins import HERE

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ["HF_HUB_OFFLINE"] = "1"


@pytest.fixture(scope="session")
def _copied_folders(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for source in ("saved", "inputs"):
        shutil.copytree(HERE / source, folder, dirs_exist_ok=True)
    return folder


@pytest.fixture(autouse=True)
def _beside_the_saved_folders(_copied_folders, tmp_path_factory, monkeypatch):
    """They name their model and embedder by relative paths."""
    monkeypatch.chdir(_copied_folders)
    monkeypatch.setenv("EVENHAND_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.delenv("EVENHAND_DATA_DIR", raising=False)
    monkeypatch.delenv("EVENHAND_API_KEY", raising=False)
    # The pinned figures are a CPU's, in float32.
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setattr("torch.backends.mps.is_available", lambda: False)


@pytest.fixture
def url():
    with endpoint() as address:
        yield address


@pytest.fixture
def python_m(capsys, monkeypatch):
    """`python -m`, in this process, since a new one spends seconds on importing torch."""

    def run(module, *arguments, stdin=""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        monkeypatch.setattr(sys, "argv", [module, *map(str, arguments)])
        capsys.readouterr()
        code = 0
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            code = stop.code or 0
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture
def command(python_m):
    return lambda *arguments, stdin="": python_m("evenhand", *arguments, stdin=stdin)


@pytest.fixture
def json_of(command):
    def run(*arguments, stdin="", code=0):
        result = command(*arguments, "--json", stdin=stdin)
        assert result.code == code, result.err
        return json.loads(result.out)

    return run
