"""Separate what users write themselves from what they paste, quote or act out."""

import re

import regex

from triaxis.facts.grammar import grammars

_BLOCK = regex.compile(
    r"""(?P<fence>```|~~~|\"\"\").*?(?:(?P=fence)|\Z)
      | <(?P<tag>[a-z][\w-]{0,30})(?:\ [^<>\n]{0,200})?>.*?(?:</(?P=tag)>|\Z)
      | ^[ \t]{0,8}(?:>|\#|//|/\*|--\ )[^\n]*
      | ^[^\n]{0,200}?(?:[{}]|\w\ ?=\ ?["'\[(]|\);)[^\n]*""",
    regex.VERBOSE | regex.DOTALL | regex.MULTILINE,
)
_QUOTATION = regex.compile(
    r"""["“][^"”]*["”]? | 「[^」]*」? | 『[^』]*』? | «[^»]*»? | `[^`\n]*`?
      | (?<![a-zA-Z0-9])['‘](?=\w)(?:[^'’\n]|['’](?=[a-z])){1,400}+['’]""",
    regex.VERBOSE,
)
# Most messages have none of the marks that these need, and looking for the marks is much faster.
_BLOCK_MARK = re.compile(r'[`~"<>#/{}=;]|-- ')
_QUOTATION_MARK = re.compile(r"""["“「『«`'‘]""")
_LONGEST_TITLE = 40


def own_words(text: str) -> str:
    """Return the text with a line break in place of code, quotations, pasted text and role-play.

    Nothing marks the end of pasted text or role-play, so all that follows its introduction is left out.
    """
    if _BLOCK_MARK.search(text):
        text = _BLOCK.sub("\n", text)
    for grammar in grammars():
        if grammar["borrowing"].search(text) and (borrowed := grammar["borrowed"].search(text)):
            text = text[: borrowed.start()]
    return _QUOTATION.sub(_keep_title, text) if _QUOTATION_MARK.search(text) else text


def _keep_title(quotation: regex.Match[str]) -> str:
    """Keep a name in quotation marks, as in: my favourite film is "Alien"."""
    words = quotation[0]
    before = quotation.string[max(0, quotation.start() - 2) : quotation.start()]
    spoken = len(words) > _LONGEST_TITLE or any(grammar["first_person"].search(words) for grammar in grammars())
    return words if not spoken and before.strip()[-1:].isalnum() else "\n"
