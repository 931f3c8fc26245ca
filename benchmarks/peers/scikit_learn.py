"""All lists by scikit-learn's TF-IDF and `sparse_dot_topn`."""

import os
from itertools import pairwise

import corpus
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sparse_dot_topn import sp_matmul_topn

ids, texts = corpus.read()
vectoriser = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
vectors = vectoriser.fit_transform(texts)
best = sp_matmul_topn(
    vectors, vectors.T.tocsr(), top_n=6, threshold=0.1, sort=True, n_threads=os.cpu_count()
)
others, scores = best.indices.tolist(), best.data.tolist()
corpus.write(ids, ((others[a:b], scores[a:b]) for a, b in pairwise(best.indptr.tolist())))
