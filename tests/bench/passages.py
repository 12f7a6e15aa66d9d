"""Overlapping passages of the Gutenberg prose as vectors, with three kinds of query from books that they leave out."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from vector_sets import Matrix, prose, sentence_model, sentences_of

Embedder = Callable[[list[str]], Matrix]
QUERIES = 2_000
#: The share of the prose, from its end, that the queries come from.
ASKING = 0.2


def word_counts(passages: list[str]) -> Embedder:
    """Tf-idf, reduced to 256 dimensions on these passages."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline

    pipeline = make_pipeline(TfidfVectorizer(analyzer=str.split), TruncatedSVD(256, random_state=0)).fit(passages)
    return lambda pieces: np.asarray(pipeline.transform(pieces), np.float32)


#: For each embedder: how it is made from the stored passages, the words in a passage, and the most passages.
EMBEDDERS: dict[str, tuple[Callable[[list[str]], Embedder], int, int]] = {
    "svd": (word_counts, 80, 50_000),
    "minilm": (lambda _: sentence_model, 40, 32_000),
}


def windows(words: list[str], length: int, step: int) -> list[str]:
    return [" ".join(words[start : start + length]) for start in range(0, len(words) - length, step)]


def make(data: Path, embedder: str) -> dict[str, Matrix]:
    fit, length, most = EMBEDDERS[embedder]
    words = prose(data).split()
    border = round(len(words) * (1 - ASKING))
    stored = windows(words[:border], length, length // 4)[:most]
    known = set(" ".join(stored).split())
    others = words[border:]
    kinds = {
        "passages": windows(others, length, length),
        "sentences": sentences_of(" ".join(others)),
        "words": sorted(word for word in set(others) & known if word.isalpha()),
    }
    random = np.random.default_rng(0)
    embed = fit(stored)
    vectors = {"stored": embed(stored)}
    for kind, pieces in kinds.items():
        chosen = sorted(random.choice(len(pieces), QUERIES, replace=False))
        vectors[kind] = random.permutation(embed([pieces[place] for place in chosen]))
    # A piece without any known word has no direction.
    lengths = {kind: np.linalg.norm(matrix, axis=1, keepdims=True) for kind, matrix in vectors.items()}
    return {kind: matrix / np.maximum(lengths[kind], 1e-30) for kind, matrix in vectors.items()}


def load(data: Path, embedder: str, overlap: int) -> tuple[Matrix, dict[str, Matrix]]:
    """Passages that overlap by 0, 50 or 75%, and the queries by their kind. They are made if they are not there."""
    file = data / f"passages.{embedder}.npz"
    if not file.exists():
        np.savez(file, allow_pickle=False, **make(data, embedder))
    vectors = dict(np.load(file))
    every = {75: 1, 50: 2, 0: 4}[overlap]
    return np.ascontiguousarray(vectors.pop("stored")[::every]), vectors
