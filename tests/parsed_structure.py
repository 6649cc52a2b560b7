"""Each format's structure as a parser of its own sees it: everything but the words of its prose."""

import ast
import json
import re

import polib
from bs4 import BeautifulSoup, NavigableString
from docutils import core, nodes
from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment
from pylatexenc import latexwalker


def html(source):
    """Code, quotations and link targets count as structure, and so does whether a link resolves."""
    soup = BeautifulSoup(source, "html.parser")
    ids = {tag["id"] for tag in soup.find_all(id=True)}
    found = []
    for node in soup.descendants:
        if not isinstance(node, NavigableString):
            named = {k: v for k, v in node.attrs.items() if k not in ("alt", "title", "id")}
            found.append((node.name, named, node.get("href", "")[1:] in ids))
        elif type(node) is not NavigableString or node.find_parent(("code", "pre", "q")):
            found.append(str(node))
    return found


def markdown(source):
    parser = MarkdownIt().enable(["table", "strikethrough"])
    parser.use(admon_plugin).use(footnote_plugin).use(front_matter_plugin)
    front = [token.content for token in parser.parse(source) if token.type == "front_matter"]
    page = parser.render(source)

    def anchored(heading):
        words = re.findall(r"\w+", re.sub("<[^>]*>", "", heading[2]).lower())
        return f'<{heading[1]} id="{"-".join(words)}">{heading[2]}'

    return front, html(re.sub(r"<(h\d)>(.*)", anchored, page))


def mdx(source):
    scripts = re.findall(r"^(?:import|export) .*|\{[^{}]*\}|</?[A-Z]\w*", source, re.MULTILINE)
    return scripts, markdown(source)


def rst(source):
    quiet = {"report_level": 5, "file_insertion_enabled": False, "syntax_highlight": "none"}
    tree = core.publish_doctree(source, settings_overrides=quiet)
    fixed = nodes.literal | nodes.math | nodes.comment | nodes.doctest_block | nodes.literal_block
    return [
        (node.tagname, node.get("refuri"), node.get("level"))
        + ((node.astext(),) if isinstance(node, fixed) and not _is_unread(node) else ())
        for node in tree.findall(nodes.Element)
    ]


def _is_unread(node):
    """docutils quotes a directive that it does not know in its complaint."""
    return isinstance(node.parent, nodes.system_message)


def latex(source):
    def outline(nodes, is_key=False):
        for node in filter(None, nodes):
            name = getattr(node, "macroname", None) or getattr(node, "environmentname", "")
            is_fixed = isinstance(node, latexwalker.LatexMathNode | latexwalker.LatexCommentNode)
            if is_key or is_fixed or name in ("verb", "verbatim", "equation", "lstlisting"):
                yield node.latex_verbatim()
            elif not isinstance(node, latexwalker.LatexCharsNode) and name not in tuple("&%_"):
                arguments = getattr(getattr(node, "nodeargd", None), "argnlist", None) or []
                takes_key = name in ("label", "ref", "cite", "texttt", "url", "includegraphics")
                inside = [*outline(arguments, takes_key), *outline(getattr(node, "nodelist", []))]
                yield type(node).__name__, name, inside

    return list(outline(latexwalker.LatexWalker(source).get_latex_nodes()[0]))


def gettext(source):
    return [
        (entry.msgid, entry.msgctxt, entry.comment, re.findall(r"%\(\w+\)s|\{\w+\}", entry.msgstr))
        for entry in polib.pofile(source)
    ]


def notebook(source):
    book = json.loads(source)
    for cell in book["cells"]:
        if cell["cell_type"] == "markdown":
            cell["source"] = markdown("".join(cell["source"]))
    return book


def python(source):
    tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = re.findall(">>> .*", node.value.value)
    return ast.dump(tree)


def javascript(source):
    tokens = get_lexer_by_name("javascript").get_tokens(source)
    return [(kind, "" if kind in Comment else text) for kind, text in tokens]
