import re
from pathlib import Path

import numpy as np
import pytest

from models.bundled import PRIORS
from models.errors import InputError
from models.literature import load_prior

STORED = Path(__file__).parent / "fixtures" / "format1.toml"
START = 'format = 1\n[[ranking]]\nquery = "cancer"\n'
BINS = "[[bin]]\ntop = 0.1\nshape = 1\nscale = 0.5\n[[bin]]\ntop = 1\nshape = 3\nscale = 0.01\n"


def test_a_file_of_format_1_is_read():
    prior = load_prior(STORED).for_genes(["CD33", "CST3", "ALB", "ZYX"])
    assert (prior.name, prior.rankings) == ("stored", ("leukemia", "screen", "favourites"))
    assert prior.trust == ((0.5, 1), (1, 0), (0.5, 1))
    assert (prior.log_total, prior.slab, prior.scale, prior.mean, prior.up_in) == (
        (-1, 0.5),
        6,
        None,
        None,
        "AML",
    )
    np.testing.assert_array_equal(prior.shape, [2] * 4)
    np.testing.assert_array_equal(prior.score[:, 1], [-0.001, -0.02, np.nan, np.nan])
    np.testing.assert_array_equal(prior.z[:, 2] > 0, [False, False, False, True])
    np.testing.assert_allclose(prior.p_up, [0.8, 0.2, 0.5, 0.5])


def test_bins_fix_a_shape_and_scale_by_rank(write, human):
    best_first = human.sort_values("score", ascending=False).symbol[:100]
    prior = load_prior(write("bins.toml", START + BINS)).for_genes([*best_first, "unheard of"])
    np.testing.assert_array_equal(prior.shape, [1] * 10 + [3] * 91)
    np.testing.assert_array_equal(prior.scale, [0.5] * 10 + [0.01] * 91)
    assert prior.trust == ((0, 0),)


def test_direction_as_lists_words_or_means(write):
    def direction(text):
        return load_prior(write("a.toml", f"{START}[direction]\n{text}")).for_genes(
            ["MYC", "M23197_at", "ALB"]
        )

    write("words.csv", "gene,direction\nMYC,Up\nCD33,down\n")
    write("means.csv", "gene,mean\nMYC,0.4\nCD33,-1\n")
    for text in ('up = ["MYC"]\ndown = ["CD33"]', 'file = "words.csv"'):
        np.testing.assert_allclose(direction(text).p_up, [0.9, 0.1, 0.5])
    np.testing.assert_array_equal(direction('file = "means.csv"\nuse = "mean"').mean, [0.4, -1, 0])


def test_one_set_of_a_gmt_file_can_be_chosen(write):
    write("a.gmt", "FIRST\tna\tMYC\nSECOND\tna\tKRAS\n")
    path = write("a.toml", 'format = 1\n[[ranking]]\nfile = "a.gmt"\nwhere = { set = "second" }\n')
    assert list(load_prior(path).for_genes(["MYC", "KRAS"]).z[:, 0] > 0) == [False, True]


def test_the_examples_in_the_bundled_file_work_when_uncommented(write):
    write("my_genes.tsv", "MYC\n")
    write("earlier_study.csv", "gene,logFC\nMYC,-2\n")
    text = re.sub(r"(?m)^# (\[|\w+ = )", r"\1", (PRIORS / "cancer.toml").read_text())
    prior = load_prior(write("mine.toml", text.partition("[[bin]]")[0])).for_genes(["MYC", "ALB"])
    assert (prior.rankings, prior.slab, prior.up_in) == (("cancer", "my_genes"), 5, "tumor")
    assert len(load_prior(write("bins.toml", START + text[text.index("[[bin]]") :])).bins) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format = ", "not valid TOML"),
        (START.replace("format = 1", ""), "format: missing"),
        (START.replace("= 1", "= 2"), "format: should be 1"),
        ("format = 1", "ranking: missing"),
        ("slab = -1\n" + START, "slab: should be greater than 0"),
        ("shape = nan\n" + START, "shape: "),
        (START + "trsut = 1", "ranking[1].trsut: unknown key"),
        (START + "trust = 1", "ranking[1].trust: should be a table"),
        (START + "trust = { mean = 1, sd = -1 }", "ranking[1].trust.sd: "),
        (START + 'file = "a.tsv"', "ranking[1]: give exactly one"),
        (START + '[[ranking]]\nfile = "absent.tsv"', "ranking[2]: no such file"),
        (START + '[[ranking]]\nquery = "cancer"', "ranking[2].name"),
        (START + BINS.replace("top = 1\n", "top = 0.9\n"), "bin.top"),
        (START + BINS.replace("scale = 0.01", ""), "bin[2].scale: missing"),
        ("shape = 1\n" + START + BINS, "bin needs exactly one ranking"),
        (START + '[direction]\nup = ["MYC"]\ndown = ["MYC"]', "direction: MYC cannot be both"),
        (START + '[direction]\nup = ["MYC"]\nconfidence = 1.0', "direction.confidence"),
    ],
)
def test_an_error_names_the_key(write, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        load_prior(write("bad.toml", text))


def test_priors_that_disagree_are_not_combined(write):
    with pytest.raises(InputError, match="disagree on slab"):
        load_prior([STORED, write("a.toml", "slab = 1\n" + START)])
    with pytest.raises(InputError, match="fixed bins"):
        load_prior(["leukemia", write("a.toml", START + BINS)])
