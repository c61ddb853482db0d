import gzip

import numpy as np
import pytest

from models.errors import InputError
from models.literature import PriorDoesNotApply, load_prior, rank_genes
from models.literature.ncbi import build_index
from models.rank import main

MOUSE = 10090
NAMES = {11: "Myc", 22: "Kras", 333: "Egfr", 4444: "Alb", 55555: "Actb", 66666: "Sox2"}
INFO_HEADER = (
    "#tax_id GeneID Symbol LocusTag Synonyms dbXrefs chromosome map_location description type_of_gene "
    "Symbol_from_nomenclature_authority Full_name_from_nomenclature_authority Nomenclature_status "
    "Other_designations Modification_date Feature_type"
)
TEXTS = [
    "heart muscle contraction and cardiac rhythm",
    "cardiac muscle of the heart ventricle",
    "ventricle rhythm and muscle contraction",
    "neuron synapse in the brain cortex",
    "brain neuron axon",
    "axon and synapse of the cortex",
]


def ncbi_file(path, header, rows):
    path.write_bytes(
        gzip.compress("".join("\t".join(map(str, row)) + "\n" for row in [header, *rows]).encode())
    )
    return path


@pytest.fixture
def sources(tmp_path):
    """Made-up genes in NCBI's layouts."""

    def info(taxon, gene, symbol):
        xrefs = f"MGI:MGI:1|Ensembl:ENSMUSG{gene:011}"
        return [
            taxon,
            gene,
            symbol,
            "-",
            f"old{gene}",
            xrefs,
            1,
            "-",
            'a 5" protein',
            "protein-coding",
            *"------",
        ]

    papers = {1: [11, 22], 2: [11, 22], 3: [333, 4444], 4: [4444, 55555], 5: [11]}
    terms = [(11, "involved_in"), (333, "NOT involved_in")]
    return {
        "gene_info": ncbi_file(
            tmp_path / "gene_info.gz",
            INFO_HEADER.split(),
            [
                *(info(MOUSE, *gene) for gene in NAMES.items()),
                info(9606, 1080, "CFTR"),
                info(9606, 4609, "MYC"),
            ],
        ),
        "gene2pubmed": ncbi_file(
            tmp_path / "gene2pubmed.gz",
            ["#tax_id", "GeneID", "PubMed_ID"],
            [[9606, 1080, 9], *([MOUSE, gene, paper] for paper, genes in papers.items() for gene in genes)],
        ),
        "gene2go": ncbi_file(
            tmp_path / "gene2go.gz",
            ["#tax_id", "GeneID", "GO_ID", "Evidence", "Qualifier", "GO_term", "PubMed", "Category"],
            [
                [9606, 4609, "GO:2", "IDA", "enables", "DNA binding", "-", "Function"],
                *([MOUSE, gene, "GO:1", "IDA", how, "heart growth", "-", "Process"] for gene, how in terms),
            ],
        ),
    }


def test_an_index_of_another_species_ranks_and_resolves_its_genes(sources, tmp_path, write):
    options = [f"--{name.replace('_', '-')}={path}" for name, path in sources.items()]
    assert main(["--build", str(tmp_path / "mouse"), "--taxon", str(MOUSE), *options]) == 0
    table = rank_genes("hearts", index=tmp_path / "mouse")
    assert sorted(table.symbol) == sorted(NAMES.values())
    assert table[["symbol", "matches", "papers"]][:2].to_numpy().tolist() == [["Myc", 1, 3], ["Kras", 0, 2]]
    assert table.matches.sum() == 1  # NOT is no annotation

    prior = load_prior(write("a.toml", 'format = 1\n[[ranking]]\nquery = "heart"\nindex = "mouse"\n'))
    z = prior.for_genes(["ENSMUSG00000000011", "old22", "Alb"]).z[:, 0]
    assert z[0] > z[1] > z[2]
    with pytest.raises(PriorDoesNotApply, match="look human"):
        prior.for_genes(["MYC", "KRAS", "ALB"])


def test_a_new_human_index_keeps_the_bundled_diseases_and_probes(sources, tmp_path, write):
    build_index(tmp_path / "human", **sources)
    assert rank_genes("cystic fibrosis", index=tmp_path / "human").symbol[0] == "CFTR"
    path = write("a.toml", 'format = 1\n[[ranking]]\nquery = "DNA binding"\nindex = "human"\n')
    assert load_prior(path).for_genes(["202431_s_at"]).n_ranked == 1


@pytest.mark.parametrize("layout", ["generifs", "summary", "table"])
def test_latent_indexing_finds_a_gene_that_never_uses_the_word(sources, tmp_path, write, layout):
    pairs = list(zip(NAMES, TEXTS, strict=True))
    if layout == "generifs":
        header = ["#Tax ID", "Gene ID", "PubMed ID (PMID) list", "last update timestamp", "GeneRIF text"]
        text = ncbi_file(
            tmp_path / "t.gz", header, [[MOUSE, gene, "1,2", "2020", words] for gene, words in pairs]
        )
    elif layout == "summary":
        header = ["#tax_id", "GeneID", "Source", "Summary"]
        text = ncbi_file(tmp_path / "t.gz", header, [[MOUSE, gene, "RefSeq", words] for gene, words in pairs])
    else:
        text = write("t.csv", "".join(f"{NAMES[gene]},{words}\n" for gene, words in pairs))
    build_index(tmp_path / "index", gene_info=sources["gene_info"], text=text, taxon=MOUSE)
    table = rank_genes("heart", index=tmp_path / "index").set_index("symbol")
    assert table.matches["Egfr"] == 0
    # The two topics share no word, so each is one factor.
    np.testing.assert_allclose(table.score[list(NAMES.values())], [1, 1, 1, 0, 0, 0], atol=0.01)


def test_bad_sources_are_refused_and_leave_nothing(sources, tmp_path):
    out = tmp_path / "index"
    cut = tmp_path / "cut.gz"
    cut.write_bytes(sources["gene2go"].read_bytes()[:-20])
    for change, message in [
        ({"taxon": 7}, "no row for taxon 7"),
        ({"gene2go": None}, "needs --gene-info"),
        ({"gene2go": sources["gene_info"]}, "not a whole NCBI gene2go"),
        ({"gene_info": sources["gene2pubmed"]}, "not a whole NCBI gene_info"),
        ({"gene2go": cut}, "not a whole NCBI gene2go"),
    ]:
        with pytest.raises(InputError, match=message):
            build_index(out, **sources | change)
    assert not out.exists()
    with pytest.raises(InputError, match="not a literature index"):
        rank_genes("heart", index=tmp_path)
