"""All lists by `bm25s` with numba. Each distinct word of an article is asked for once."""

import os

import bm25s
import corpus

ids, texts = corpus.read()
tokens = bm25s.tokenize(texts, stopwords="en_plus", show_progress=False)
index = bm25s.BM25(backend="numba")
index.index(tokens, show_progress=False)
queries = [list(set(each)) for each in tokens.ids]
others, scores = index.retrieve(queries, k=6, n_threads=os.cpu_count(), show_progress=False)
corpus.write(ids, zip(others.tolist(), scores.tolist(), strict=True))
