"""Keys and tokens that are known by their shape."""

from collections.abc import Iterator

import regex

from triaxis.privacy import Finding

CREDENTIAL = "CREDENTIAL"

_TOKENS = (
    r"sk-(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}",  # OpenAI, Anthropic and their imitators
    r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",  # Stripe
    r"(?:gh[pousr]|github_pat)_\w{20,}",
    r"(?:glpat|xox[abeprs]|xapp|pypi)-(?=[\w-]{0,60}\d)[\w-]{16,}",
    r"(?:hf|npm|gsk)_[A-Za-z\d]{30,}",
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"(?:AIza|ya29\.)[\w-]{30,}",  # Google
    r"SG\.[\w-]{16,}+\.[\w-]{16,}",  # SendGrid
    r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*",  # JSON web tokens
    r"(?:[Bb]earer|Authorization: Basic) \K(?=[\w.~+/-]{0,60}[\d=]|.{0,60}[a-z][A-Z])[\w.~+/-]{16,}=*",
)
_LONG_WORD_OR_MARK = regex.compile(r"(?<![\w.~+/-])[\w.~+/-]{16}|://|-----", regex.ASCII)
_SHAPES = (
    regex.compile(rf"(?<![\w-])(?:{'|'.join(_TOKENS)})", regex.ASCII),
    regex.compile(r"://[^\s:/@]{0,128}:\K(?![$<{\[])[^\s/]{1,128}(?=@)"),
    regex.compile(
        r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----"
        r"(?:[\s\w+/=\\:,]|-(?!----))*+(?:-----END [A-Z ]{0,40}-----)?",
        regex.ASCII,
    ),
)


def find_credentials(text: str) -> Iterator[Finding]:
    """Find API keys, tokens, private keys and the passwords in URLs."""
    if _LONG_WORD_OR_MARK.search(text):
        yield from (Finding(*match.span(), CREDENTIAL) for shape in _SHAPES for match in shape.finditer(text))
