"""Words reduced to stems, so that plurals, British spellings and Roman numerals compare equal."""

import re
import unicodedata
from functools import cache

from snowballstemmer.english_stemmer import EnglishStemmer

STOP_WORDS = frozenset({"an", "and", "by", "for", "from", "in", "of", "on", "the", "to", "with"})

_NUMERALS = {"i": "1", "ii": "2", "iii": "3", "iv": "4"}
# Annotation and query both pass through these, so a rule need only be consistent, not good English.
_FOLDS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"[ao]e(?=[a-z]{2}|a)", "e"),  # leukaemia, oedema, diarrhoea
        (r"(?<=[a-z]{3})our", "or"),  # tumour
        (r"(?<=[a-z]{3})([iy])s(?=ation|ing|ed$)", r"\1z"),  # localisation
        (r"(?<=[a-z][bt])re(?=s?$)", "er"),  # fibre, centre
        (r"sulph", "sulf"),
        (r"leuco", "leuko"),
        (r"^ageing$", "aging"),
        (r"sis$", "ses"),  # metastasis, metastases
    ]
]


def split_words(text: str) -> list[str]:
    """Lower-case words and numbers, without accents or possessives."""
    plain = unicodedata.normalize("NFKD", re.sub(r"['\u2019]s\b", "", text.lower()))
    return re.findall(r"[a-z0-9]+", re.sub("[\u0300-\u036f]", "", plain))


@cache
def stem(word: str) -> str:
    for pattern, replacement in _FOLDS:
        word = pattern.sub(replacement, word)
    return _NUMERALS.get(word) or str(EnglishStemmer().stemWord(word))
