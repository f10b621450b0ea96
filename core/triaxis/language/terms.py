"""Text as the keyword channel sees it: stemmed words, and character pairs for scripts without spaces."""

import unicodedata
from functools import cache, lru_cache
from operator import add
from threading import Lock

import regex
import Stemmer

from triaxis.language.tables import tables

# Korean has spaces, but its particles cling to the words.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]"
_TOKEN = regex.compile(rf"({_LETTER}{{1,64}}(?:'{_LETTER}{{1,2}}\b)?)|([{UNSPACED}]+)|(\p{{So}})", regex.V1)
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_WORD_CHARACTER = regex.compile(r"[\p{Han}\p{Hangul}]")
_LATIN_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")

_stemming = Lock()  # a stemmer keeps state while it works


def fold(text: str) -> str:
    """Remove differences of case, width and apostrophe."""
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")


def terms(text: str) -> list[str]:
    """Return a text's search terms, repeats included and stop words left out. No term holds a space."""
    found: list[str] = []
    for word, run, symbol in _TOKEN.findall(fold(text)):
        if run:
            # A single ideograph or syllable can be a word, where a single kana or Thai letter is not.
            pieces = [*map(add, run, run[1:]), *_WORD_CHARACTER.findall(run)] or [run]
            found += [piece for piece in pieces if piece not in _stop_words()]
        elif term := symbol or _stem(word):
            found.append(term)
    return found


def is_piece(term: str) -> bool:
    """Say whether a term is cut from an unspaced script, and so may be less than a word."""
    return not term.isascii() and bool(_UNSPACED.match(term))


def language_of(text: str) -> str | None:
    """Return the language whose script most of the letters are in, if there is a table for one."""
    letters = sum(map(str.isalpha, text))
    return next((code for code, script in _scripts().items() if 2 * len(script.findall(text)) >= letters), None)


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    word = word.removesuffix("'s")
    if word in _stop_words():
        return ""
    word = _base_forms().get(word) or _LATIN_ACCENT.sub("", unicodedata.normalize("NFD", word))
    stemmer = _stemmers().get(language_of(word) or "")
    with _stemming:
        return str(stemmer.stemWord(word)) if stemmer else word


@cache
def _stop_words() -> frozenset[str]:
    return frozenset(word for table in tables("words").values() for word in table["stop"].split())


@cache
def _base_forms() -> dict[str, str]:
    irregular = [entry for table in tables("words").values() for entry in table.get("irregular", {}).items()]
    return {form: base for base, forms in irregular for form in forms.split()}


@cache
def _scripts() -> dict[str, regex.Pattern[str]]:
    return {code: regex.compile(table["script"]) for code, table in tables("words").items()}


@cache
def _stemmers() -> dict[str, Stemmer.Stemmer]:
    return {code: Stemmer.Stemmer(table["stemmer"], 0) for code, table in tables("words").items() if "stemmer" in table}
