"""Each block of `blocks.txt` gets its marked edits, and any mix of them keeps its structure."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import parsed_structure
from evenhand.api.rewrite import rewrite_job
from office_files import WORD, docx, members, paragraph, run

_SECTIONS = (Path(__file__).parent / "blocks.txt").read_text("utf-8").split("%%% ")[1:]
BLOCKS = {
    section.partition("\n")[0]: section.partition("\n")[2].rstrip("\n").split("\n%%\n")
    for section in _SECTIONS
}
STRUCTURES = {
    "md": parsed_structure.markdown,
    "mdx": parsed_structure.mdx,
    "rst": parsed_structure.rst,
    "tex": parsed_structure.latex,
    "html": parsed_structure.html,
    "po": parsed_structure.gettext,
    "py": parsed_structure.python,
    "js": parsed_structure.javascript,
}
# A project's own terms may be longer, shorter, or hold what a format takes for markup.
terms = st.sampled_from(["head", "head of the whole board", "R&D 100% lead", 'a "b"', "*x_", "a|b"])


def side(marked, number):
    return re.sub(r"⟦([^|⟧]*)\|([^⟧]*)⟧", rf"\{number}", marked)


def result_of(suffix, raw, tracked=False, **values):
    job = rewrite_job({"chooser": None} | values, tracked=tracked)
    return job.on_bytes(raw, f"/nowhere/a.{suffix}").files[0].result


def mixes(suffix):
    blocks = st.lists(st.sampled_from(BLOCKS[suffix]), min_size=1, max_size=5, unique=True)
    return blocks.map(lambda chosen: side("\n\n".join(chosen), 1) + "\n")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", BLOCKS)
def test_only_the_prose_of_each_block_changes(suffix, line_end):
    for block in BLOCKS[suffix]:
        before, after = (side(f"{block}\n", n).replace("\n", line_end) for n in (1, 2))
        result = result_of(suffix, before.encode())
        assert (result.text, result.warnings) == (after, ())


@pytest.mark.parametrize("suffix", STRUCTURES)
@settings(max_examples=25)
@given(data=st.data(), term=terms)
def test_the_parsed_structure_survives(suffix, data, term):
    before = data.draw(mixes(suffix))
    after = result_of(suffix, before.encode(), **{"terms.chairman": term}).text
    assert STRUCTURES[suffix](after) == STRUCTURES[suffix](before)


@pytest.mark.skipif(not shutil.which("asciidoctor"), reason="needs Asciidoctor")
@settings(max_examples=2)
@given(st.permutations(BLOCKS["adoc"]), terms)
def test_asciidoctor_finds_the_same_structure(blocks, term):
    def structure(source):
        command = ["asciidoctor", "-s", "-q", "-o", "-", "-"]
        page = subprocess.run(command, input=source, capture_output=True, text=True, check=True)
        return parsed_structure.html(page.stdout)

    before = side("\n\n".join(blocks), 1)
    after = result_of("adoc", before.encode(), **{"terms.chairman": term}).text
    assert after != before
    assert structure(after) == structure(before)


@settings(max_examples=20)
@given(mixes("md"), terms, st.booleans())
def test_a_notebook_keeps_all_but_its_prose(text, term, is_split):
    source = f"Ask the salesman’s chairman.\n\n{text}"
    cells = [
        {"cell_type": "markdown", "source": source.splitlines(True) if is_split else source},
        {"cell_type": "code", "source": ["the_fireman = 1"], "outputs": [{"text": "A fireman"}]},
    ]
    before = json.dumps({"cells": cells, "metadata": {"title": "The fireman"}}, indent=1)
    after = result_of(
        "ipynb", before.encode(), **{"terms.salesman": "seller", "terms.fireman": term}
    )
    assert "Ask the seller\\u2019s chairperson" in after.text
    assert parsed_structure.notebook(after.text) == parsed_structure.notebook(before)


SENTENCE = "If a tenant asks, he or she waits for an alderman &amp; the fireman."


def word_file(cuts):
    """The sentence, cut into runs of two styles in turn."""
    letters = re.findall("&amp;|.", SENTENCE)
    ends = [0, *sorted(cuts), len(letters)]
    texts = ["".join(letters[ends[n] : ends[n + 1]]) for n in range(len(ends) - 1)]
    return docx(paragraph(*(run(text, "<w:b/>" * (n % 2)) for n, text in enumerate(texts))))


def styled_letters(raw, without=""):
    """Each letter with whether it is bold, once one kind of revision is taken out."""
    body = ElementTree.fromstring(members(raw)["word/document.xml"])
    dropped = {run for mark in body.iter(f"{{{WORD}}}{without}") for run in mark}
    return [
        (letter, run.find(f".//{{{WORD}}}b") is not None)
        for run in body.iter(f"{{{WORD}}}r")
        for letter in ("" if run in dropped else "".join(run.itertext()))
    ]


@settings(max_examples=30)
@given(st.sets(st.integers(1, 60), max_size=8))
def test_a_word_file_keeps_its_elements_and_its_revisions_can_be_accepted_or_rejected(cuts):
    def elements(raw):
        return [
            node.tag for node in ElementTree.fromstring(members(raw)["word/document.xml"]).iter()
        ]

    raw = word_file(cuts)
    plain, tracked = (result_of("docx", raw, tracked).content for tracked in (False, True))
    assert elements(plain) == elements(raw)
    assert styled_letters(tracked, without="ins") == styled_letters(raw)
    for letters in (styled_letters(plain), styled_letters(tracked, without="del")):
        text = "".join(letter for letter, _ in letters)
        assert text == "If a tenant asks, they wait for a council member & the firefighter."
    ids = re.findall(rb'w:id="(\d+)"', members(tracked)["word/document.xml"])
    assert len(ids) == len(set(ids)) > 0


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        ("html", "<p>The fireman</p><!-- never closed <p>The fireman", "never closed"),
        ("adoc", "The fireman\n\n----\nThe fireman", "never closed"),
        ("rst", "The fireman\n\n+---+\n| The fireman |\n+---+\n", "malformed table"),
    ],
)
def test_what_a_parser_cannot_read_is_named(suffix, text, message):
    (warning,) = result_of(suffix, text.encode()).warnings
    assert message in warning
    assert "not checked" in warning
