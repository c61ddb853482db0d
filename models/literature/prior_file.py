"""Prior files: TOML, checked key by key."""

import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from models.errors import InputError, examples
from models.literature.index import open_index
from models.literature.loading import query_ranking
from models.literature.prior import DEFAULT_TRUST, Bin, Direction, Prior
from models.literature.ranking import Ranking
from models.literature.ranking_files import read_effects, read_ranking
from models.literature.tables import existing_file

Positive = Annotated[float, Field(gt=0)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class _Normal(_Table):
    mean: float
    sd: Annotated[float, Field(ge=0)]


class _Ranking(_Table):
    name: str | None = None
    query: str | None = None
    file: str | None = None
    genes: Annotated[list[str], Field(min_length=1)] | None = None
    paper_count: Literal[True] | None = None
    index: str | None = None
    column: str | None = None
    best: Literal["high", "low", "extreme"] | None = None
    where: dict[str, str] = {}
    shortlist: bool | None = None
    trust: _Normal | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.query, self.file, self.genes, self.paper_count)) != 1:
            raise ValueError("give exactly one of query, file, genes and paper_count")
        if self.file is None and (self.column or self.best or self.where):
            raise ValueError("column, best and where need a file")
        return self


class _Bin(_Table):
    top: Annotated[float, Field(gt=0, le=1)]
    shape: Positive
    scale: Positive


class _Direction(_Table):
    up: list[str] = []
    down: list[str] = []
    file: str | None = None
    column: str | None = None
    use: Literal["sign", "mean"] = "sign"
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.9
    up_in: str | None = None

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.up or self.down) == (self.file is not None):
            raise ValueError("give either a file, or lists of up and down genes")
        if self.file is None and (self.use == "mean" or self.column):
            raise ValueError('column and use = "mean" need a file')
        if both := sorted(set(self.up) & set(self.down)):
            raise ValueError(f"{examples(both)} cannot be both up and down")
        return self


class _PriorFile(_Table):
    format: Literal[1]
    name: str | None = None
    description: str = ""
    shape: Positive | None = None
    slab: Positive | None = None
    log_total: _Normal | None = None
    ranking: Annotated[list[_Ranking], Field(min_length=1)]
    bin: list[_Bin] = []
    direction: _Direction | None = None

    @model_validator(mode="after")
    def _bins_fix_everything(self) -> Self:
        if not self.bin:
            return self
        tops = [each.top for each in self.bin]
        if tops != sorted(set(tops)) or tops[-1] != 1:
            raise ValueError("bin.top must rise from one bin to the next, and end at 1")
        if len(self.ranking) > 1 or self.ranking[0].trust or self.log_total or self.shape:
            raise ValueError("bin needs exactly one ranking, and no trust, log_total or overall shape")
        return self


def read_prior_file(path: Path) -> Prior:
    """Read a prior file. Paths inside it are relative to its folder."""
    content = _validated(path)
    rankings: list[Ranking] = []
    for number, entry in enumerate(content.ranking, 1):
        try:
            ranking = _ranking(entry, path)
        except InputError as error:
            raise InputError(f"{path}: ranking[{number}]: {error}") from error
        if any(ranking.name == earlier.name for earlier in rankings):
            raise InputError(f"{path}: ranking[{number}].name: {ranking.name!r} is taken; give another")
        rankings.append(ranking)
    default_trust = (0.0, 0.0) if content.bin else DEFAULT_TRUST
    return Prior(
        name=content.name or path.stem,
        description=content.description,
        rankings=tuple(rankings),
        trust=tuple(
            (each.trust.mean, each.trust.sd) if each.trust else default_trust for each in content.ranking
        ),
        log_total=(content.log_total.mean, content.log_total.sd) if content.log_total else None,
        shape=content.shape,
        slab=content.slab,
        bins=tuple(Bin(each.top, each.shape, each.scale) for each in content.bin),
        direction=_direction(content.direction, path) if content.direction else None,
    )


def _validated(path: Path) -> _PriorFile:
    try:
        return _PriorFile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}") from error
    except ValidationError as error:
        # A misspelt key is also a missing one; the misspelling is the better clue.
        problem = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
        key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
        reason = {
            "extra_forbidden": "unknown key",
            "missing": "missing" + ("; start the file with format = 1" if key == ".format" else ""),
            "model_type": "should be a table, such as { mean = 0.5, sd = 1 }",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, ").removeprefix("Input "))
        raise InputError(": ".join(filter(None, [str(path), key.lstrip("."), reason]))) from error


def _beside(path: Path, name: str) -> Path:
    return path.parent / Path(name).expanduser()


def _ranking(entry: _Ranking, path: Path) -> Ranking:
    index = _beside(path, entry.index).resolve() if entry.index else None
    if entry.query is not None:
        ranking = query_ranking(entry.query, index)
    elif entry.file is not None:
        file = existing_file(_beside(path, entry.file))
        ranking = read_ranking(file, column=entry.column, best=entry.best, where=entry.where)
    elif entry.genes:
        ranking = Ranking("genes", np.ones(len(entry.genes)), tuple(entry.genes), shortlist=True)
    else:
        ranking = Ranking(
            "paper-count", open_index(index).genes["papers"].to_numpy().astype(float), shortlist=False
        )
    shortlist = ranking.shortlist if entry.shortlist is None else entry.shortlist
    return replace(ranking, name=entry.name or ranking.name, index=index, shortlist=shortlist)


def _direction(entry: _Direction, path: Path) -> Direction:
    if entry.file is None:
        signs = np.repeat([1.0, -1.0], [len(entry.up), len(entry.down)])
        effects = Ranking("direction", signs, (*entry.up, *entry.down))
    else:
        effects = read_effects(existing_file(_beside(path, entry.file)), entry.column)
    if entry.use == "sign":
        effects = replace(effects, scores=0.5 + (entry.confidence - 0.5) * np.sign(effects.scores))
    return Direction(effects, is_mean=entry.use == "mean", up_in=entry.up_in)
