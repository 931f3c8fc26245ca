import unicodedata

import numpy as np
import pytest
import spacy

from lupanews import InvalidSetting, related
from lupanews.article import parse_article
from lupanews.batches import batches
from lupanews.settings import Settings
from lupanews.words import memo
from lupanews.words.analyser import Analyser
from lupanews.words.helper import helper_process
from lupanews.words.lemmas import Lemmas, pack, unpack
from lupanews.words.lexicon import Lexicon
from lupanews.words.tokens import HASH, PARAGRAPH
from news import article, sample

ANALYSER = Analyser(Settings())


def lemmas(text, lang="en", title="", analyser=ANALYSER):
    [analysis] = analyser.analyse([parse_article(article("a", text, title, lang=lang))])
    spellings = analyser.lexicon(analysis.lang).spellings
    return " ".join(spellings[x] for x in unpack([analysis.lemmas]).hashes.tolist() if x)


@pytest.mark.parametrize(
    ("lang", "texts", "expected"),
    [
        ("ca", ["El cotxe verd", "Els cotxes verds"], "cotxe verd"),
        ("ca", ["l'Ajuntament", "l’Ajuntament", "Ajuntament", "L'ajuntament,"], "ajuntament"),
        ("ca", ["col·legi", "coŀlegi", "col•legi", "COL·LEGI", "col·legis"], "col·legi"),
        ("ca", ["Jané", unicodedata.normalize("NFD", "Jané")], "jané"),
        ("ca", ["biblio\u00adteca", "biblio&shy;teca", "biblio\u200bteca"], "biblioteca"),
        ("es", ["año ano", "años anos"], "año ano"),
        (
            "es",
            ["acuerdo.El ministro", 'acuerdo".El ministro', "acuerdo.¿El ministro"],
            "acuerdo ministro",
        ),
        ("es", ["el gobierno", "los gobiernos"], "gobierno"),
        ("es", ["en 2014.La ministra"], "2014 ministra"),
        ("en", ["the mayor's cars", "The mayor’s car."], "mayor car"),
        ("en", ["US", "U.S.", "the U.S"], "US"),
        ("en", ["rises 7.9 percent to $1,200"], "rise 7.9 percent 1,200"),
        ("en", ["cars https://example.org/boats?a=1 desk@example.org"], "car"),
        ("fr", ["les chevaux de l’école", "le cheval d'écoles"], "cheval école"),
        ("de", ["die Häuser", "das Haus"], "haus"),
        ("it", ["i gatti dell'isola", "il gatto isola"], "gatto isola"),
        ("pt", ["os jornais", "o jornal"], "jornal"),
        ("hi", ["सरकार"], "सरकार"),
        ("cat", ["Els cotxes verds"], "cotxe verd"),
        ("ja", ["地震速報 NHK"], "地震 震速 速報 nhk"),
        ("zu", ["Uhulumeni omusha"], "uhulumeni omusha"),
    ],
)
def test_forms_of_a_word_give_one_lemma(lang, texts, expected):
    assert [lemmas(text, lang) for text in texts] == [expected] * len(texts)


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("en", "WHO warns those who smoke", "WHO warn smoke"),
        ("en", "Who smokes? The mayor. He told us.", "smoke mayor tell"),
        ("en", "a concert by The Who", "concert The"),
        ("en", "May resigned, and others may follow", "May resign follow"),
        ("en", "How To Win The Race", "win race"),
        ("en", "WHO WILL WIN THE RACE", "win race"),
        ("es", "Podemos gana. No podemos votar", "Podemos gana votar"),
        ("es", "viaja a Estados Unidos", "viajar Estados unir"),
        ("es", "en Castilla-La Mancha", "castilla-la mancha"),
        ("es", "el discurso de Mas", "discurso Mas"),
        ("en", "It is what it is. And so we were there, too.", ""),
    ],
)
def test_stop_words_go_and_names_stay(lang, text, expected):
    assert lemmas(text, lang) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("<p>cat</p><p>dog</p>", "cat dog"),
        ("cat<br>dog<li>fish", "cat dog fish"),
        ("![A photo](/img/x.jpg) [cat](/posts/pets) {{< figure src=x >}}{% include y %}", "cat"),
        ("<p>cat</p><button>Share</button><select><option>aa<option>bb</select>", "cat"),
        ("<p>b<b>oa</b>t</p>", "boat"),
        ("cat&nbsp;dog &amp; caf&eacute;", "cat dog café"),
        ("<p>cat&nbsp;dog &amp; caf&#233;</p>", "cat dog café"),
        ("cat < dog and fish > bird", "cat dog fish bird"),
        ("cat<dog and fish>bird", "cat dog fish bird"),
        ("<script>var track</script><style>p {color: red}</style>cat", "cat"),
        ("<!-- wp:paragraph -->cat<!-- /wp:paragraph -->", "cat"),
        ('[caption id="x" align="left"]cat[/caption] [dog]', "cat dog"),
        ('<img src="data:image/png;base64,' + "A" * 500_000 + '">cat', "cat"),
    ],
    ids=lambda value: value[:30],
)
def test_markup_is_not_words(text, expected):
    assert lemmas(text) == expected


def test_the_language_is_detected():
    stories = sample()
    analyses = ANALYSER.analyse([parse_article({**story, "lang": None}) for story in stories])
    assert [analysis.lang for analysis in analyses] == [story["lang"] for story in stories]


def test_a_stated_language_beats_the_setting_which_beats_detection():
    articles = [parse_article(article("a", "The cars are green", lang=x)) for x in ("es-MX", None)]
    analyses = Analyser(Settings(lang="ca")).analyse(articles)
    assert [analysis.lang for analysis in analyses] == ["es", "ca"]


def test_forgetting_the_memo_changes_nothing(monkeypatch):
    stories = [parse_article(story) for story in sample()]
    expected = ANALYSER.analyse(stories)
    monkeypatch.setattr(memo, "_MOST_CHUNKS", 50)
    forgetful = Analyser(Settings())
    assert [forgetful.analyse([story])[0] for story in stories] == expected
    assert len(forgetful.lexicon("en").spellings) < 200


def test_a_trained_pipeline_gives_the_lemmas(tmp_path, client):
    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"LOWER": "a"}, {"LOWER": "saw"}]], {"LEMMA": "blade"}, index=1)
    pipeline.to_disk(tmp_path / "pipeline")
    settings = {"pipelines": {"en": str(tmp_path / "pipeline")}}
    analyser = Analyser(Settings().changed(settings))
    assert lemmas("Workers lost a saw.", analyser=analyser) == "worker lose blade"

    articles = [
        article("a", "a saw cuts oak planks fast"),
        article("b", "blade rust oil steel cloth"),
    ]
    client.import_articles(articles)
    client.configure({"min_score": 0.01})
    assert client.related("a")["related"] == []
    with pytest.raises(InvalidSetting, match="is for 'en', not 'ca'"):
        client.configure({"pipelines": {"ca": settings["pipelines"]["en"]}})
    client.configure(settings)
    assert list(client.related("a", explain=True)["related"][0]["words"]) == ["blade"]
    assert list(client.lists()) == related(articles, min_score=0.01, **settings)


def test_a_missing_pipeline_is_refused_with_the_remedy(client):
    with pytest.raises(InvalidSetting, match="python -m spacy download xx_no_such"):
        client.configure({"pipelines": {"en": "xx_no_such"}})
    assert client.settings()["pipelines"] == {}


def test_the_memo_and_the_helper_agree_with_reading_each_chunk_whole():
    texts = [story["text"] for story in sample()]
    texts += ['(("May" ,) said\u00a0May... May, May\tU.S.)\0 [www.a.b/c], 7.9% ?! «el\u2003Estado»']
    stories = [parse_article(article("a", text, lang="es")) for text in texts]
    lexicon = Lexicon("es")
    lines = ([x.replace("\0", " ") for x in ["", *text.splitlines()]] for text in texts)
    whole = [b"".join(lexicon.tokens(line) + PARAGRAPH for line in each) for each in lines]
    expected = pack(memo.lemmas_of(whole))
    assert [each.lemmas for each in ANALYSER.analyse(stories)] == expected
    with helper_process() as helper:
        helped = Analyser(Settings()).analyse_all(batches(stories, 7), helper)
        assert [each.lemmas for each in helped] == expected


def test_an_interrupted_analysis_spoils_no_later_one(monkeypatch):
    analyser = Analyser(Settings())
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Lexicon, "look_up", lambda *_: 1 / 0)
        lemmas("green cars", analyser=analyser)
    assert lemmas("red boats and green cars", analyser=analyser) == "red boat green car"


def test_packed_lemmas_come_back_whole():
    random = np.random.default_rng(0)
    hashes = np.concatenate([[0, 1, HASH], random.integers(HASH, size=150), np.arange(150) << 9])
    original = Lemmas(np.array([0, 0, 5, 900, 1500]), random.choice(hashes, 1500))
    assert [x.tolist() for x in unpack(pack(original))] == [x.tolist() for x in original]
