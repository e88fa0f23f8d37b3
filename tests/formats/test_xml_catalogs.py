"""Which entry of a catalog wins. Each case lists the loser first."""

import itertools

import pytest

from barkup import BarkupError, Grammar

SITE = "http://schemas.invalid/"
SYSTEM, PUBLIC = f"{SITE}v1/module", "-//Acme//ELEMENTS Module//EN"
RNG = 'xmlns="http://relaxng.org/ns/structure/1.0"'
ENTITY = (f'<!ENTITY % m PUBLIC "{PUBLIC}" "{SYSTEM}">%m;', "<!ELEMENT {} EMPTY>")
INCLUDE = (
    f'<externalRef {RNG} href="{SYSTEM}"/>',
    f'<element {RNG} name="{{}}"><empty/></element>',
)
ENTRIES = {
    "system": f'<system systemId="{SYSTEM}" uri="@/module"/>',
    "rewrite": f'<rewriteSystem systemIdStartString="{SITE}" rewritePrefix="@/"/>',
    "long rewrite": f'<rewriteSystem systemIdStartString="{SITE}v1/" rewritePrefix="@/"/>',
    "suffix": '<systemSuffix systemIdSuffix="module" uri="@/module"/>',
    "long suffix": '<systemSuffix systemIdSuffix="v1/module" uri="@/module"/>',
    "delegate": f'<delegateSystem systemIdStartString="{SITE}" catalog="@/catalog"/>',
    "long delegate": f'<delegateSystem systemIdStartString="{SITE}v1" catalog="@/catalog"/>',
    "public": f'<public publicId=" {PUBLIC.replace(" ", "  ")}" uri="@/module"/>',
    "unpreferred": f'<group prefer="system"><public publicId="{PUBLIC}" uri="@/module"/></group>',
    "public delegate": '<delegatePublic publicIdStartString="-//Acme" catalog="@/catalog"/>',
    "next": '<nextCatalog catalog="@/catalog"/>',
    "loop": '<nextCatalog catalog="catalog"/>',
    "uri": f'<uri name="{SYSTEM}" uri="@/module"/>',
    "uri rewrite": f'<rewriteURI uriStartString="{SITE}" rewritePrefix="@/"/>',
    "uri suffix": '<uriSuffix uriSuffix="module" uri="@/module"/>',
    "uri delegate": f'<delegateURI uriStartString="{SITE}" catalog="@/catalog"/>',
}
ENTITY_ORDER = [
    *("system", "long rewrite", "rewrite", "long suffix", "suffix", "long delegate", "delegate"),
    *("public", "public delegate", "next", "uri"),
]
INCLUDE_ORDER = ["uri", "uri rewrite", "uri suffix", "uri delegate", "next", "system"]


def catalog(*entries):
    return (
        f'<catalog xmlns="urn:oasis:names:tc:entity:xmlns:xml:catalog">{"".join(entries)}</catalog>'
    )


@pytest.fixture
def chosen(tmp_path, monkeypatch):
    """The name of the copy that a schema gets, of "loser" and "winner"."""

    def load(kind, loser, winner, inner=("system", "public", "uri")):
        main, module = kind
        for name in ("loser", "winner"):
            (tmp_path / name / "v1").mkdir(parents=True, exist_ok=True)
            for place in ("module", "v1/module"):
                (tmp_path / name / place).write_text(module.format(name))
            entries = (ENTRIES[each].replace("@", ".") for each in inner)
            (tmp_path / name / "catalog").write_text(catalog(*entries))
        both = ENTRIES[loser].replace("@", "loser"), ENTRIES[winner].replace("@", "winner")
        (tmp_path / "catalog").write_text(catalog(*both))
        (tmp_path / "main").write_text(main)
        monkeypatch.setenv("XML_CATALOG_FILES", (tmp_path / "catalog").as_uri())
        return Grammar.load(tmp_path / "main").describe().rpartition("- ")[2]

    return load


@pytest.mark.parametrize(("kind", "order"), [(ENTITY, ENTITY_ORDER), (INCLUDE, INCLUDE_ORDER)])
def test_entries_win_in_the_order_of_the_standard(chosen, kind, order):
    for winner, loser in itertools.pairwise(order):
        assert chosen(kind, loser, winner) == "winner", (winner, loser)


@pytest.mark.parametrize("loser", ["unpreferred", "loop"])
def test_what_does_not_count_is_passed_over(chosen, loser):
    assert chosen(ENTITY, loser, "next") == "winner"


def test_a_delegation_is_final_and_forgets_the_other_identifier(chosen):
    with pytest.raises(BarkupError, match="never fetched"):
        chosen(ENTITY, "public", "delegate", inner=["public"])
