"""Classify new samples with a saved model."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from models.command import Parser, execute
from models.data_options import add_data_options, reading_options

_PASSED_ON = ("overwrite", "prevalence", "groups", "gene_map", "standardise_study")


def _parser() -> Parser:
    parser = Parser(prog="litbayes predict", description=__doc__)
    parser.add_argument("model", type=Path, help="the model.nc that fit wrote")
    add_data_options(parser, default_data=None)
    add = parser.add_argument_group("prediction").add_argument
    add(
        "--out",
        type=Path,
        metavar="FILE",
        help="a .csv or .tsv file; an .html page and a .json summary go beside it "
        "(default: predictions.csv, numbered if that is taken)",
    )
    add("--overwrite", action="store_true", help="replace the files of an earlier run")
    add("--prevalence", type=float, metavar="P", help="the positive class's share, for predictive values")
    add("--groups", metavar="COLUMN", help="samples of one patient count once in the metrics' intervals")
    add("--gene-map", type=Path, metavar="FILE", help="a .chip or two-column file from identifiers to genes")
    add(
        "--standardise-study",
        action="store_true",
        help="standardise each gene over the new samples, for another platform; the calls are wrong "
        "unless the study has about the training samples' mix of classes",
    )
    return parser


def _job(arguments: argparse.Namespace) -> None:
    from models.workflows.predict import predict_samples
    from models.workflows.predict_files import unused_name

    out = arguments.out or unused_name()
    options = {name: getattr(arguments, name) for name in _PASSED_ON} | reading_options(arguments)
    print(predict_samples(arguments.model, arguments.data, out=out, **options))
    print(f"Predictions: {out}\nPage: {out.with_suffix('.html')}")


def main(argv: Sequence[str] | None = None) -> int:
    return execute(_parser(), _job, argv)


if __name__ == "__main__":
    sys.exit(main())
