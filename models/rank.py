"""Rank genes by their relevance to a keyword, or build the index that does so."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from models.command import Parser, at_least, execute
from models.errors import InputError

_SOURCES = {
    "gene_info": "NCBI's gene_info file",
    "gene2pubmed": "NCBI's gene2pubmed file",
    "gene2go": "NCBI's file of GO annotation",
    "text": "generifs_basic, gene_summary or a gene-and-text table, to rank by latent semantic indexing",
}


def _parser() -> Parser:
    parser = Parser(prog="python -m models.rank", description=__doc__)
    parser.add_argument("query", nargs="*", help="such as 'lung cancer'; commas separate alternatives")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write every gene to this TSV, best first")
    parser.add_argument(
        "--top", type=at_least(0), default=20, metavar="N", help="genes to print (default 20)"
    )
    parser.add_argument("--index", type=Path, metavar="FOLDER", help="an index of your own (default: human)")
    building = parser.add_argument_group("building an index")
    building.add_argument("--build", type=Path, metavar="FOLDER", help="write an index to this folder")
    for name, purpose in _SOURCES.items():
        building.add_argument(f"--{name.replace('_', '-')}", type=Path, metavar="FILE", help=purpose)
    building.add_argument(
        "--taxon", type=at_least(1), metavar="ID", help="NCBI taxonomy id (default 9606, human)"
    )
    return parser


def _run(arguments: argparse.Namespace) -> None:
    sources = {name: value for name in [*_SOURCES, "taxon"] if (value := getattr(arguments, name))}
    if arguments.build:
        if arguments.query or arguments.out or arguments.index:
            raise InputError("build the index first, then query it with --index")
        from models.literature.ncbi import build_index

        build_index(arguments.build, **sources)
        print(f"Wrote {arguments.build}; use it with --index")
    elif sources:
        raise InputError(
            f"--{next(iter(sources)).replace('_', '-')} is for building an index; add --build FOLDER"
        )
    elif not arguments.query:
        raise InputError("give a query, such as 'lung cancer'")
    else:
        from models.literature.listing import show_ranking

        show_ranking(" ".join(arguments.query), index=arguments.index, top=arguments.top, out=arguments.out)


def main(argv: Sequence[str] | None = None) -> int:
    return execute(_parser(), _run, argv)


if __name__ == "__main__":
    sys.exit(main())
