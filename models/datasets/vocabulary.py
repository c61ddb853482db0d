"""What people call the columns that are not expression, and how they write a missing value."""

import re

_NOT_AVAILABLE = ("", "na", "n/a", "#n/a", "<na>", "nan", "null", "?", ".")
# "none" is a missing number, but a real class (treatment: none).
MISSING_NUMBERS = (*_NOT_AVAILABLE, "none")
MISSING_TEXT = frozenset((*_NOT_AVAILABLE, "[not available]"))


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


# Each list holds keys (see `key`), the most telling first.
SAMPLE_IDS = _words(
    "sample sampleid samplename samples geoaccession barcode patient patientid bcrpatientbarcode subject "
    "subjectid case caseid"
)
PERSON_IDS = _words(
    "patient patientid bcrpatientbarcode subject subjectid donor donorid individual individualid participant "
    "participantid"
)
SYMBOLS = _words(
    "symbol genesymbol genesymbols hgncsymbol hugosymbol mgisymbol prgenesymbol genename externalgenename"
)
DESCRIPTIONS = _words("description genedescription genetitle")
GENE_IDS = (
    *_words(
        "idref probe probeid probeset probesetid geneaccessionnumber geneid ensgene ensembl ensemblid "
        "ensemblgeneid gene genes feature featureid targetid transcriptid"
    ),
    *SYMBOLS,
    *_words("entrez entrezid entrezgeneid"),
)
ANY_IDS = _words("id name accession identifier index rowname rownames unnamed0")
ID_COLUMNS = frozenset((*SAMPLE_IDS, *GENE_IDS, *ANY_IDS, ""))
LABELS = _words("label class labels classes classlabel target")
GENE_FACTS = frozenset(
    (
        *DESCRIPTIONS,
        *_words(
            "chr chrom chromosome chromosomename seqnames start end stop startposition endposition strand "
            "length width genelength efflength effectivelength gccontent biotype genebiotype genetype"
        ),
    )
)

_SUMMARIES = _words("total sum mean average basemean aveexpr logfc log2fc log2foldchange padj fdr")
_COUNTERS = _words("n_unmapped n_multimapping n_nofeature n_ambiguous")
_DETECTION = re.compile(r"(^|[\W_])(call|detection|p[\W_]?val(ue)?)([\W_]\d+)?$", re.IGNORECASE)
_TECHNICAL = frozenset(
    _words(
        "batch site hospital center centre clinic institution institute lab laboratory source plate lane run "
        "flowcell chip slide date platform instrument scanner sequencer operator technician "
        "protocol study cohort series dataset file tss"
    )
)
_CLINICAL = _TECHNICAL | frozenset(
    _words(
        "label class target y outcome response responder diagnosis condition group type subtype phenotype "
        "disease cancer tumor tumour age sex gender race bmi weight height smoking smoker stage grade size "
        "status event censored dead death relapse recurrence survival followup os dfs pfs rfs time days "
        "months years treatment dose patient subject donor replicate split fold rin purity score"
    )
)
_NUMBERING = frozenset(
    _words("id no nr number code array sample patient animal gene entrez entrezgene probe")
)
_ANATOMICAL = frozenset(_words("name primary tumor tumour metastasis metastatic anatomic disease relapse"))


def key(name: str) -> str:
    """A column name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def first_named(columns: list[str], wanted: tuple[str, ...]) -> str | None:
    """The column that goes by the earliest of the wanted names."""
    by_key = {key(column): column for column in reversed(columns)}
    return next((by_key[name] for name in wanted if name in by_key), None)


def _split(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def sounds_like_an_id(name: str) -> bool:
    """Whether a column of whole numbers is headed like "Array no." or "NCBI gene", and unlike gene_1."""
    words = _split(name)
    return not _NUMBERING.isdisjoint(words) and all(map(str.isalpha, words))


def describes_samples(name: str) -> bool:
    """Whether a supposed gene is really a fact about the samples, such as ``age`` or ``os_months``."""
    words = _split(name)
    if not 0 < len(words) <= 4 or _CLINICAL.isdisjoint(words):
        return False
    # Y_RNA and OS-9 are genes.
    return len(words) == 1 or ("y" not in words and not re.search(r"-.*\d|\d.*-", name))


def is_technical(name: str) -> bool:
    """Whether an annotation column says where or how a sample was processed."""
    words = {word.rstrip("0123456789") for word in _split(name)}
    return not _TECHNICAL.isdisjoint(words) and ("batch" in words or _ANATOMICAL.isdisjoint(words))


def is_tally(name: str) -> bool:
    """Whether a supposed gene is a total, or an HTSeq or STAR count of reads that hit no gene."""
    return name.startswith("__") or name.casefold() in (*_COUNTERS, *_SUMMARIES)


def is_statistic(name: str) -> bool:
    """Whether a supposed sample is a detection call, a p-value or a summary over samples."""
    return key(name) in _SUMMARIES or bool(_DETECTION.search(name))
