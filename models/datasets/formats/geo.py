"""GEO downloads: a series matrix, or a DataSet (GDS) in SOFT."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from models.datasets.grid import Body, Grid, Hints
from models.datasets.lines import Lines
from models.datasets.text import read_header, split_line
from models.errors import InputError

_FIELDS = {"title", "geo_accession", "source_name_ch1", "source_name_ch2", "platform_id", "instrument_model"}


def recognises(lines: Lines) -> bool:
    return (
        lines.peek(1)[0][1]
        .lstrip('"')
        .casefold()
        .startswith(("!series_", "!sample_", "^database", "^dataset"))
    )


def read(lines: Lines, hints: Hints) -> Grid:
    samples = read_samples(lines)
    header = read_header(lines, "\t")
    if _is_end(lines.peek(1)):
        raise InputError(
            f"{lines.source} holds sample annotation but no expression values, as is usual for RNA-seq; "
            "give the series' counts file as --data and this file as --labels"
        )
    text = [position for position, name in enumerate(header) if position == 0 or name not in samples.index]
    grid = Body(lines.source, _until_end(lines), header, text, decimal=hints.decimal).grid()
    side = grid.side
    if "IDENTIFIER" in side and "Gene symbol" not in side:
        side = side.assign(symbol=side["IDENTIFIER"].mask(side["IDENTIFIER"].str.startswith("--"), ""))
    top = samples.loc[grid.columns].to_dict("list")
    return replace(grid, side=side, top=top, genes_in="rows", names=header[0])


def _is_end(lines: list[tuple[int, str]]) -> bool:
    return any(line[0] == "!" and "_table_end" in line for _, line in lines)


def _until_end(lines: Lines) -> Iterator[tuple[int, str]]:
    while not _is_end([line := lines.take("the line that closes its table")]):
        yield line


def read_samples(lines: Lines) -> pd.DataFrame:
    """The sample annotation above the table, indexed by GSM accession."""
    series: list[list[str]] = []
    subsets: list[dict[str, str]] = []
    described: dict[str, str] = {}
    while (
        not (line := lines.take("its table")[1])
        .casefold()
        .startswith(("!series_matrix_table_begin", "!dataset_table_begin"))
    ):
        name, _, value = (part.strip() for part in line.partition("="))
        if name in ("^SERIES", "^SAMPLE", "^PLATFORM"):
            raise InputError(
                f"{lines.source} is not a GDS SOFT file; download the series matrix file instead"
            )
        if line.startswith("!Sample_"):
            series.append(split_line(line.removeprefix("!Sample_"), "\t"))
        elif name == "^SUBSET":
            subsets.append({})
        elif name.startswith("!subset_") and subsets:
            subsets[-1][name.removeprefix("!subset_")] = value
        elif name.startswith("#GSM"):
            described[name[1:]] = value.partition(": ")[2].partition("; src:")[0]
    samples = _series_samples(series) if series else _dataset_samples(subsets, described)
    if samples.empty:
        raise InputError(f"{lines.source} lists no sample accessions above its table")
    return samples.fillna("")


def _series_samples(rows: list[list[str]]) -> pd.DataFrame:
    accessions = next((list(filter(None, cells)) for name, *cells in rows if name == "geo_accession"), [])
    fields: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for number, (name, *cells) in enumerate(rows):
        for accession, cell in zip(accessions, cells, strict=False):
            if name in _FIELDS:
                fields[name.removesuffix("_ch1")][accession] = cell
            elif name.startswith("characteristics") and cell:
                # GEO shifts a sample's characteristics up when one is absent, so go by tag, never by line.
                tag, colon, value = (part.strip() for part in cell.partition(":"))
                if not colon:
                    tag, value = f"characteristic {1 + sum(row[0] == name for row in rows[:number])}", cell
                fields[tag if name.endswith("ch1") else f"{tag} ({name[-3:]})"][accession] = value
    return pd.DataFrame(fields, index=list(dict.fromkeys(accessions)), dtype=str)


def _dataset_samples(subsets: list[dict[str, str]], titles: dict[str, str]) -> pd.DataFrame:
    fields: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for subset in subsets:
        for accession in subset.get("sample_id", "").split(","):
            fields[subset.get("type", "subset")][accession.strip()] = subset.get("description", "")
    table = pd.DataFrame({"title": titles, **fields}, dtype=str)
    return table.assign(geo_accession=table.index)
