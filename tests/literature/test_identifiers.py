import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.errors import InputError
from models.literature import PriorDoesNotApply, gene_symbols, load_prior

SPELLINGS = {
    "TP53": ["tp53", " TP53 ", "P53", "TP53#2", "TP53|7157", "TP53.7157", "TP53 (7157)", "?|7157"],
    "GAPDH": ["ENSG00000111640", "ENSG00000111640.15", "GAPDH_ENSG00000111640", "ENSG00000111640|GAPDH"],
    "CD33": ["M23197", "M23197.1", "M23197_at"],
    "ZYX": ["X95735_at"],
    "MAPK3": ["1000_at", "X1000_at"],
    "DDR1": ["1007_s_at", "X1007_s_at"],
    "HLA-DRA": ["HLA.DRA", "hla-dra"],
    "NKX2-1": ["NKX2.1"],
    "ERBB2": ["HER2"],
    "SEPTIN2": ["SEPT2", "2-Sep", "Sep-02", "X2.Sep", "2-Sep-2019", "2019-09-02 00:00:00", "02. Sept"],
    "MARCHF7": ["MARCH7", "7-Mar", "2021-03-07"],
    "SELENOF": ["15-Sep"],
    "MTARC1": ["MARC1"],
}


@pytest.mark.parametrize(
    ("name", "symbol"), [(name, key) for key, names in SPELLINGS.items() for name in names]
)
def test_a_name_resolves(name, symbol):
    assert gene_symbols([name]) == [symbol]


@pytest.mark.parametrize(
    "name", ["1-Mar", "2-Mar", "2002-09-01", "9/3/2020", "p38", "TP53 /// EGFR", "TP53;x1y2z3"]
)
def test_an_ambiguous_name_is_not_guessed(name):
    assert gene_symbols([name, "MYC", "KRAS"]) == ["", "MYC", "KRAS"]


def test_every_current_symbol_is_its_own_gene_even_if_also_an_alias(human):
    assert gene_symbols(human.symbol) == list(human.symbol)


def test_a_number_after_a_name_is_a_repeat_only_beside_that_name():
    assert gene_symbols(["MYC", "MYC.1", "EGFR.1"]) == ["MYC", "MYC", ""]


@pytest.mark.parametrize("pattern", ["V{}", "P{}", "x.{}", "X{}", "{}", "gene_{}", "Hsa.{}"])
@pytest.mark.parametrize("count", [12, 757])
def test_numbered_labels_are_no_genes(pattern, count):
    assert not any(gene_symbols([pattern.format(number + 1) for number in range(count)]))


def test_integers_are_entrez_ids_when_nearly_all_resolve_or_when_declared(human):
    ids, symbols = list(human.gene_id[:100]), list(human.symbol[:100])
    assert gene_symbols(ids) == gene_symbols([f"X{number}" for number in ids]) == symbols
    spots = ids + list(range(900_000_000, 900_000_050))
    assert not any(gene_symbols(spots))
    assert gene_symbols(spots, id_type="entrez")[:100] == symbols


def test_row_numbers_are_never_entrez_ids(human):
    assert not any(gene_symbols(range(1, 758), id_type="entrez"))
    # Even those that happen all to be genes.
    assert not any(gene_symbols([number for number in range(1, 80) if gene_symbols([number])[0]]))


def test_carried_symbols_are_updated_and_shown_even_if_unknown():
    carried = {"a": "HER2", "b": "NOVEL9", "c": float("nan"), "M23197_at": "---"}
    assert gene_symbols(list(carried), symbols=carried) == ["ERBB2", "NOVEL9", "", "CD33"]


MOUSE = {"ENSMUSG00000000001": "Myc", "ENSMUSG00000000002": "Kras", "ENSMUSG00000000003": "Egfr"}


@pytest.mark.parametrize(
    ("genes", "symbols"),
    [
        (list(MOUSE), None),
        (list(MOUSE), {key: symbol.upper() for key, symbol in MOUSE.items()}),
        (list(MOUSE.values()), None),
        (["a1", "b2", "c3"], dict(zip(["a1", "b2", "c3"], MOUSE.values(), strict=True))),
        (["Myc|17869", "Kras|16653"], None),
        (["MYC", "KRAS", "EGFR", "1700017B05RIK"], None),
        (["myc", "kras", "egfra", "actb1", "tp53"], None),
    ],
)
def test_another_organism_gets_no_human_ranking(genes, symbols, write):
    for prior in ("cancer", write("human.txt", "MYC\nKRAS\nEGFR\nTP53\n")):
        with pytest.raises(PriorDoesNotApply, match="organism"):
            load_prior(prior).for_genes(genes, symbols=symbols)


def test_another_organism_keeps_its_symbols_and_can_use_its_own_ranking(write):
    assert gene_symbols(list(MOUSE), symbols=MOUSE) == list(MOUSE.values())
    prior = load_prior(write("mouse.txt", "Kras\nMyc\nSox2\n")).for_genes(list(MOUSE), symbols=MOUSE)
    assert prior.z[1] > prior.z[0] > prior.z[2]


@pytest.mark.parametrize("case", [str.lower, str.capitalize])
def test_human_symbols_resolve_in_any_case(human, case):
    assert gene_symbols([case(symbol) for symbol in human.symbol]) == list(human.symbol)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.chip", "Probe Set ID\tGene Symbol\tGene Title\n{0}\tMYC\tx\n{1}\tKRAS\ty\n{2}\t---\tz\n"),
        ("a.csv", "{0},MYC\n{1},KRAS\n"),
        ("reversed.csv", "MYC,{0}\nKRAS,{1}\n"),
        ("entrez.csv", "probe,entrez\n{0},4609\n{1},3845\n"),
        ("twice.csv", "{0},MYC\n{1},KRAS\n{2},EGFR\n{2},TP53\n"),
    ],
)
def test_a_map_to_orthologues_lets_the_human_ranking_apply(write, name, text):
    gene_map = write(name, text.format(*MOUSE))
    assert gene_symbols(list(MOUSE), symbols=MOUSE, gene_map=gene_map)[:2] == ["MYC", "KRAS"]
    assert load_prior("cancer").for_genes(list(MOUSE), symbols=MOUSE, gene_map=gene_map).n_ranked == 2


def test_an_edited_map_is_read_again(write):
    assert gene_symbols(["a"], gene_map=write("map.csv", "a,MYC\n")) == ["MYC"]
    assert gene_symbols(["a"], gene_map=write("map.csv", "a,KRAS\n")) == ["KRAS"]


def test_bad_options_are_refused(write):
    with pytest.raises(InputError, match=r"maps none.*spot1.*other"):
        gene_symbols(["spot1"], gene_map=write("map.csv", "other,MYC\n"))
    with pytest.raises(InputError, match="no such file"):
        gene_symbols(["spot1"], gene_map="absent.chip")
    with pytest.raises(InputError, match="identifier type"):
        gene_symbols(["spot1"], id_type="ensembl")


@given(st.lists(st.text() | st.from_regex(r"X?[0-9A-C|.#/-]{1,14}", fullmatch=True), max_size=8))
def test_any_names_get_one_symbol_each(names):
    assert len(gene_symbols(names)) == len(names)


def test_one_real_name_does_not_turn_column_labels_into_genes():
    assert gene_symbols(["TP53", *(f"g{number}" for number in range(1, 20))])[1:] == [""] * 19


def test_a_missing_carried_symbol_is_no_symbol():
    partly = pd.Series({"p1": "TP53", "p2": None}, dtype="string")
    assert gene_symbols(["p1", "p2"], symbols=partly) == ["TP53", ""]
    assert gene_symbols(["p1", "p2"], symbols={"p1": "TP53", "p2": "MYC"}) == ["TP53", "MYC"]
