"""A keyword query, and the annotation that it matches."""

import difflib
import itertools
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.arrays import Flags
from models.errors import InputError
from models.literature.index import Index
from models.literature.words import STOP_WORDS, split_words, stem

MAX_WORDS = 60
_SLACK = 3  # other words that may lie among those of a phrase, besides stop words
# Curators seldom write "cancer" itself.
_ALSO = {"cancer": ["tumor", "neoplasm", "carcinoma", "oncogene"]}
# A cytokine's name, which says nothing about tumours.
_FALSE_FRIEND = r"tumou?r[ -]necrosis[ -]factor"
_GAP = r"(?:'s)?[^a-z0-9]+"


@dataclass(frozen=True)
class Phrase:
    """One alternative of a query. All its words must be close in one annotation; adjacent, if quoted."""

    words: tuple[str, ...]
    quoted: bool = False

    def __str__(self) -> str:
        return " ".join(self.words)


def looks_like_file(text: str) -> bool:
    return bool(re.search(r"[/\\_]|^[.~]|\.[A-Za-z][A-Za-z0-9]{0,7}$", text.strip()))


def parse_query(query: str) -> list[Phrase]:
    """Split a query into its alternatives."""
    if looks_like_file(query):
        raise InputError(f"{query!r} looks like a file name; a query is plain words, such as 'lung cancer'")
    if len(split_words(query)) > MAX_WORDS:
        raise InputError(f"a query can have at most {MAX_WORDS} words")
    phrases = []
    for position, part in enumerate(re.split('["\u201c\u201d]', query)):
        if position % 2:
            phrases.append(Phrase(tuple(split_words(part)), quoted=True))
            continue
        for alternative in re.split(r"[,;|]|\bor\b", part, flags=re.IGNORECASE):
            phrases.append(Phrase(tuple(word for word in split_words(alternative) if word not in STOP_WORDS)))
    if re.search(r'"[^"]*"', query) and re.search(r"\w\s+\0|\0\s*[\w\0]", _outline(query)):
        raise InputError(f"in {query!r}, quote a whole alternative, and put commas between alternatives")
    if re.search(r"\bNOT\b", query):
        raise InputError(f"in {query!r}, NOT is not supported; list the alternatives that you want")
    if not (phrases := [phrase for phrase in dict.fromkeys(phrases) if phrase.words]):
        raise InputError(f"the query {query!r} has no word to search for")
    return phrases


def _outline(query: str) -> str:
    """The query with a null for each quoted phrase and a comma for each "or"."""
    return re.sub(r"\bor\b", ",", re.sub(r'"[^"]*"', "\0", query), flags=re.IGNORECASE)


def matching_annotations(index: Index, phrases: list[Phrase]) -> Flags:
    """Which annotations match any phrase. A phrase that matches none is refused, lest a typo pass unseen."""
    matched = np.zeros(index.annotations.num_rows, dtype=bool)
    for phrase in phrases:
        _check_words(index, phrase)
        rows = _matches(index, phrase)
        if not len(rows) and index.method != "latent":  # latent similarity needs no direct match
            raise InputError(f"no annotation matches {str(phrase)!r}{_shorter(index, phrase)}")
        matched[rows] = True
    return matched


def _check_words(index: Index, phrase: Phrase) -> None:
    """Refuse a word that the index lacks, with near spellings."""
    for word in phrase.words:
        if not _forms(index, word, widen=False):
            known = index.vocabulary["word"].to_pylist()
            near = difflib.get_close_matches(word, known, 3, 0.75)
            near.sort(key=lambda other: sorted(other) != sorted(word))  # swapped letters first
            hint = (
                f"did you mean {' or '.join(near)}?" if near else "spell out abbreviations, or try a synonym"
            )
            raise InputError(f"no gene's annotation has the word {word!r}; {hint}")


def search_stems(word: str, *, widen: bool) -> list[str]:
    return [stem(word), *map(stem, _ALSO.get(stem(word), []) if widen else [])]


def _forms(index: Index, word: str, *, widen: bool) -> list[str]:
    stems = search_stems(word, widen=widen)
    return list(
        index.vocabulary.filter(pc.is_in(index.vocabulary["stem"], pa.array(stems)))["word"].to_pylist()
    )


def _matches(index: Index, phrase: Phrase) -> Any:
    forms = [_forms(index, word, widen=not phrase.quoted) for word in phrase.words]
    words = [f"(?:{'|'.join(each)})" for each in forms]
    texts = index.annotations["text"].combine_chunks()
    rows = np.arange(len(texts))
    for pattern in [_GAP.join(words)] if phrase.quoted else words:
        rows = rows[_contains(texts.take(rows), pattern)]
        if "necrosis" not in phrase.words:
            masked = pc.replace_substring_regex(texts.take(rows), f"(?i){_FALSE_FRIEND}", "")
            rows = rows[_contains(masked, pattern)]
    if len(words) > 1 and not phrase.quoted:
        wanted = [set(each) for each in forms]
        rows = rows[np.array([_are_close(text, wanted) for text in texts.take(rows).to_pylist()], dtype=bool)]
    return rows


def _are_close(text: str, wanted: list[set[str]]) -> bool:
    """Far apart in a long description, "multiple" and "sclerosis" are not about multiple sclerosis."""
    words = [word for word in split_words(text) if word not in STOP_WORDS]
    windows = (words[start : start + len(wanted) + _SLACK] for start in range(len(words)))
    return any(all(not forms.isdisjoint(window) for forms in wanted) for window in windows)


def _contains(texts: Any, pattern: str) -> Any:
    return pc.match_substring_regex(texts, rf"\b{pattern}\b", ignore_case=True).to_numpy(zero_copy_only=False)


def _shorter(index: Index, phrase: Phrase) -> str:
    """Suggest the longest run of the phrase's words that does match."""
    count = len(phrase.words)
    runs = (
        Phrase(phrase.words[start : start + length])
        for length in range(count, 0, -1)
        for start in range(count - length, -1, -1)
    )
    found = next((run for run in itertools.islice(runs, 15) if len(_matches(index, run))), None)
    return f"; try {str(found)!r}" if found else "; try fewer words"
