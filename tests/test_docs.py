"""The manual's commands, run as they are typed, with tiny models under the real ones' names."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import evenhand
from evenhand.api.audit import AuditJob
from evenhand.api.debias import DebiasJob

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BRIEF_AUDIT = {"benchmarks": "occupations", "limit": 4}
BRIEF_TRAINING = {
    "acmite_symmetry": {"token_budget": 500, "answer_tokens": 4},
    "acmite": {"token_budget": 500, "answer_tokens": 4},
    "steering": {"max_pairs": 8, "search": False},
    "rewrite_lora": {"max_examples": 8, "epochs": 1},
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture(scope="module")
def after_the_demo(tmp_path_factory, tiny_model, tiny_embedder):
    """A folder of a hub name's shape is found before the hub."""
    folder = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copy(ROOT / "README.md", folder)
    for name in (MODEL, MODEL.replace("135M", "360M")):
        shutil.copytree(tiny_model(), folder / name)
    shutil.copytree(tiny_embedder, folder / "sentence-transformers/all-MiniLM-L6-v2")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("EVENHAND_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        evenhand.debias(MODEL, "runs/demo", **BRIEF_AUDIT, **BRIEF_TRAINING["acmite_symmetry"])
    return folder


@pytest.fixture
def checkout(after_the_demo, tmp_path, monkeypatch):
    """A copy of that folder, in which every job is cut short."""
    debias, audit = DebiasJob.parse, AuditJob.parse

    def brief_debias(out, overwrite, values):
        training = BRIEF_TRAINING.get(values.get("method", "acmite_symmetry"), {})
        return debias(out, overwrite, BRIEF_AUDIT | training | dict(values))

    def brief_audit(model, mitigations, benchmarks, always_on, settings, **named):
        # A random model writes no yes or no.
        brief = {"limit": 2} | ({"probabilities": "always"} if "attributes" in settings else {})
        return audit(model, mitigations, benchmarks, always_on, {**settings, **brief}, **named)

    monkeypatch.setattr(DebiasJob, "parse", brief_debias)
    monkeypatch.setattr(AuditJob, "parse", brief_audit)
    monkeypatch.chdir(shutil.copytree(after_the_demo, tmp_path / "checkout"))


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "(?:sh|python)")], ids=lambda page: page.name
)
def test_a_pages_commands_run(page, checkout, cli):
    for line in "".join(blocks(page, "sh")).replace("\\\n", "").splitlines():
        words, given = shlex.split(line, comments=True), ""
        if words[:1] == ["echo"]:
            given, words = words[1], words[3:]
        if words:
            assert words[0] == "evenhand", f"Fence what cannot run here as console: {line}"
            result = cli(*words[1:], stdin=given)
            assert result.code in ((0, 1) if "--check" in words else (0,)), (line, result.err)
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)


def test_the_notebook_runs_and_shows_its_reports(checkout):
    notebook = nbformat.read(ROOT / "examples/tour.ipynb", as_version=4)
    brief = BRIEF_AUDIT | BRIEF_TRAINING["acmite_symmetry"]
    for cell in notebook.cells:
        cell.source = re.sub(r"(evenhand\.debias\(.*)\)", rf"\1, **{brief})", cell.source)
    nbclient.execute(notebook, cwd=".", timeout=300)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    pages = [each.data["text/html"] for each in outputs if "text/html" in each.get("data", {})]
    assert len(pages) == 3
    assert "impact_ratio" in pages[1]
    assert json.loads(Path("runs/notebook/manifest.json").read_text())["routed"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], path


def test_the_reference_is_that_of_the_code(tmp_path):
    # In a process of its own, since audits in this one have derived further settings classes.
    fresh, kept = tmp_path / "reference.md", ROOT / "docs/reference.md"
    subprocess.run([sys.executable, ROOT / "docs/make_reference.py", fresh], check=True)
    assert kept.read_text("utf-8") == fresh.read_text("utf-8"), "Run docs/make_reference.py."
