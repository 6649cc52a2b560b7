"""The install without torch: its lists agree, and the commands import nothing outside them."""

import asyncio
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import yaml
from lsprotocol import types as lsp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from pygls.lsp.client import LanguageClient

from evenhand.documents import formats

ROOT = Path(__file__).parents[2]
PINNED = {
    pin.name: pin
    for pin in map(Requirement, (ROOT / "light/requirements.txt").read_text().splitlines()[1:])
}


def dependencies(path):
    return tomllib.loads((ROOT / path).read_text())["project"]["dependencies"]


def light_command(*arguments):
    """`evenhand`, unable to import any package that the light install lacks."""
    others = [
        module
        for module, owners in packages_distributions().items()
        if module != "evenhand" and PINNED.keys().isdisjoint(map(canonicalize_name, owners))
    ]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys(set({others}) - set(sys.modules)))\n"
        "from evenhand.cli.main import main; main()"
    )
    return [sys.executable, "-c", script, *map(str, arguments)]


def test_the_hook_pins_all_that_the_light_install_needs():
    light = dependencies("light/pyproject.toml")
    assert set(light) <= set(dependencies("pyproject.toml"))
    for needed in map(Requirement, light):
        (pin,) = PINNED[needed.name].specifier
        assert pin.version in needed.specifier
    for name in PINNED.keys() - {"colorama"}:
        own = [each for each in map(Requirement, requires(name) or ()) if not each.marker]
        assert {canonicalize_name(each.name) for each in own} <= PINNED.keys()


def test_the_hook_takes_the_files_that_a_folder_run_does():
    pattern = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())[0]["files"]
    suffixes = [*formats._BY_SUFFIX, *formats._PROGRAMS, ".docx", ".csv", ".png", ".json"]
    for name in ("docs/README", *(f"a{suffix}" for suffix in suffixes)):
        assert bool(re.search(pattern, name)) == formats.is_document(Path(name), None)


def test_every_format_is_rewritten_and_another_command_names_the_remedy(tmp_path):
    texts = dict.fromkeys(("md", "mdx", "rst", "adoc", "tex", "html"), "She's moved.")
    texts |= {"js": "// She's moved.", "po": 'msgid "a"\nmsgstr "She\'s moved."'}
    for suffix, text in texts.items():
        (tmp_path / f"a.{suffix}").write_text(text)
    subprocess.run(light_command("rewrite", tmp_path, "--pronouns", "all", "--write"), check=True)
    assert all("They've moved" in path.read_text() for path in tmp_path.iterdir())
    refused = subprocess.run(light_command("audit", "a"), capture_output=True, text=True)
    assert (refused.returncode, "light install" in refused.stderr) == (2, True)


def test_an_editor_gets_diagnostics_and_fixes(tmp_path):
    uri, text = (tmp_path / "a.md").as_uri(), "`fireman`\r\n😀 If a user asks, he is told."

    async def session():
        client, published = LanguageClient("test", "1"), asyncio.Queue()
        client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(
            lambda sent: published.put_nowait(sent)
        )
        await client.start_io(*light_command("lsp"))
        await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
        item = lsp.TextDocumentItem(uri, "markdown", 1, text)
        client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        (found,) = (await published.get()).diagnostics
        asked = lsp.CodeActionParams(
            lsp.TextDocumentIdentifier(uri), found.range, lsp.CodeActionContext([])
        )
        actions = await client.text_document_code_action_async(asked)
        change = lsp.TextDocumentContentChangeWholeDocument("All is well.")
        version = lsp.VersionedTextDocumentIdentifier(2, uri)
        client.text_document_did_change(lsp.DidChangeTextDocumentParams(version, [change]))
        later = await published.get()
        await client.shutdown_async(None)
        client.exit(None)
        await client.stop()
        return found, actions, later

    found, actions, later = asyncio.run(asyncio.wait_for(session(), 60))
    assert (found.code, str(found.range), len(later.diagnostics)) == (
        "generic-pronoun",
        "1:19-1:21",
        0,
    )
    edits = [(str(edit.range), edit.new_text) for edit in actions[0].edit.changes[uri]]
    assert edits == [("1:19-1:21", "they"), ("1:22-1:24", "are")]
