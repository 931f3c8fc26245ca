import json
import math
from collections import Counter

import numpy as np
import pytest

from lupanews import LupaError, related
from lupanews.article import parse_article
from lupanews.evaluation.judging import judge
from lupanews.evaluation.labels import by_field, by_pairs
from lupanews.evaluation.measures import word_measures
from lupanews.readers.pairs import read_pairs
from lupanews.settings import Settings
from lupanews.words.analyser import Analyser
from news import article, on, sample, words

RANKED = [on("flood", "a", 30), on("flood", "b", 20), on("flood", "c", 10), on("fire", "d")]


def write(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def rows(result):
    return {(x["figure"], x["measure"]): x for x in map(json.loads, result.stdout.splitlines())}


def test_the_figures_follow_their_definitions():
    pairs = {("a", "b"): 1.0, ("a", "c"): 3.0, ("a", "d"): 0.0}
    figures = judge(by_pairs(map(parse_article, RANKED), pairs), Settings())
    # Each list goes a, b, c. Only a's is out of order, and d has nothing to find.
    second = 1 / math.log2(3)
    own_list = (1 + 3 * second) / (3 + second)
    [c_list] = [x["related"] for x in related(RANKED, min_score=0) if x["id"] == "c"]
    c_ndcg = 1 if c_list[0]["id"] == "a" else second
    assert figures["ndcg5"]["kl"].value == pytest.approx((own_list + 1 + c_ndcg) / 3)
    scores = [entry["score"] for entry in related(RANKED, min_score=0)[0]["related"]]
    expected = np.corrcoef([*scores, 0], [1, 3, 0])[0, 1]
    assert figures["pearson"]["kl"].value == pytest.approx(expected)


def test_the_baselines_follow_their_definitions():
    texts = ["x1 x1 x1 x2 x3", "x1 x2 x2 x4 x5 x6", "x3 x7", "x8"]
    analyses = Analyser(Settings()).analyse([parse_article(article("a", x)) for x in texts])
    measures = word_measures([each.lemmas for each in analyses], 4, Settings())
    tf = np.array([[Counter(text.split())[f"x{n}"] for n in range(1, 9)] for text in texts])
    df, lengths = (tf > 0).sum(0), tf.sum(1, keepdims=True)
    vectors = (tf > 0) * (1 + np.log(np.maximum(tf, 1))) * (1 + np.log(5 / (1 + df)))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    assert measures["tfidf"](0) == pytest.approx(vectors @ vectors[0])
    damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    bm25 = (np.log(1 + (4 - df + 0.5) / (df + 0.5)) * tf / (tf + damping)) @ tf[0]
    assert measures["bm25"](0) == pytest.approx(bm25 / bm25[0])


def test_a_file_s_order_does_not_break_ties():
    alike = [on("flood", n, 40, section=str(n // 2), tags=["news"]) for n in range(100)]
    figures = judge(by_field(map(parse_article, alike), lambda x: [x.section]), Settings())
    assert max(figure.value for figure in figures["ndcg5"].values()) < 0.15


def test_a_field_of_the_file_s_own_is_the_label(lupa, tmp_path):
    stories = [
        x | {"story": x["id"].rpartition("-")[0], "tags": [x["id"][-1]]}
        for x in sample()
        if x["id"][-1].isdigit()
    ]
    found = rows(lupa("evaluate", write(tmp_path / "news", stories), "--field", "story"))
    assert [measure for _, measure in found] == ["kl", "epsilon", "tfidf", "bm25", "tags"]
    assert found["ndcg5", "kl"]["low"] > 0.9
    assert (found["ndcg5", "tags"]["value"], found["ndcg5", "tags"]["kl_is"]) == (0, "ahead")
    assert found["ndcg5", "tfidf"]["kl_is"] == "tie"
    assert "plot" in lupa("evaluate", tmp_path / "news", "--field", "plot", status=1).stderr
    assert "one of" in lupa("evaluate", tmp_path / "news", status=2).stderr


def test_leads_need_no_labels(lupa, tmp_path):
    twice = [article(n, " ".join([words(f"s{n}x", 100)] * 2)) for n in range(3)]
    apart = article("apart", words("start", 100) + " " + words("end", 100))
    found = rows(lupa("evaluate", write(tmp_path / "news", [*twice, apart, *RANKED]), "--leads"))
    assert {row["value"] for row in found.values()} == {0.75}


@pytest.mark.parametrize(
    "text",
    [
        "id_a\tid_b\tscore\na\tb\t0.5\n007\tc\t2\n",
        '\ufeffOur labels;;\r\n\r\nScore;ID_B;ID_A\r\n0,5;"a";b\r\n;;\r\n2;c;007',
        "id_a, id_b, score, note\na, b, 0, x\nb, a, 1,\n007, c, 2,\nc, c, 4,\n",
    ],
)
def test_pairs_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "pairs").write_text(text, newline="")
    assert read_pairs(str(tmp_path / "pairs")) == {("a", "b"): 0.5, ("007", "c"): 2}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b,1\n", "no row names the columns"),
        (b"id_a,id_b,score\na,b,0,5\n", ":2: a row needs two ids and a score"),
        (b"id_a,id_b,score\na,b,high\n", ":2: a score is a number from 0 up, not 'high'"),
        (b"id_a,id_b,score\na,b,-1\n", "from 0 up"),
        (b"id_a,id_b,score\n\xf1,b,1\n", "--encoding"),
        (b"id_a,id_b,score\na,z,1\n", "'z', but no article has that id"),
        (b"id_a,id_b,score\na,b,0\n", "no two articles related"),
        (b"id_a,id_b,score\n", "no two articles related"),
    ],
)
def test_bad_pairs_are_refused_with_the_cause(tmp_path, content, cause):
    (tmp_path / "pairs").write_bytes(content)
    with pytest.raises(LupaError, match=cause):
        judge(by_pairs(map(parse_article, RANKED), read_pairs(str(tmp_path / "pairs"))), Settings())
