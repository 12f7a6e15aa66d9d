"""Makes the vector sets of the benchmark: NAME.base.npy and NAME.queries.npy."""

import gzip
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
FASHION = Path("/usr/share/datasets/fashion-mnist")
SENTENCE_MODEL = "Xenova/all-MiniLM-L6-v2"


def fashion(_: Path) -> tuple[Matrix, Matrix]:
    """Fashion-MNIST (Xiao, Rasul and Vollgraf), from Debian's dataset-fashion-mnist."""

    def images(part: str) -> Matrix:
        pixels = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
        return np.frombuffer(pixels, np.uint8, offset=16).reshape(-1, 784).astype(np.float32)

    return images("train"), images("t10k")


def prose(data: Path) -> str:
    return gzip.decompress((data / "gutenberg.en.gz").read_bytes()).decode()


def split(vectors: Matrix, base: int, queries: int) -> tuple[Matrix, Matrix]:
    """Random rows, scaled to length 1."""
    chosen = vectors[np.random.default_rng(0).permutation(len(vectors))[: base + queries]].astype(np.float32)
    chosen /= np.linalg.norm(chosen, axis=1, keepdims=True)
    return chosen[:-queries], chosen[-queries:]


def text(data: Path) -> tuple[Matrix, Matrix]:
    """Ten-word windows, idf-weighted and reduced to 256 dimensions, whose spectrum is nearly flat."""
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer

    words = prose(data).split()
    windows = [words[start : start + 10] for start in range(0, len(words) - 10, 10)]
    counts = TfidfVectorizer(analyzer=lambda window: window, norm=None).fit_transform(windows)
    return split(TruncatedSVD(256, random_state=0).fit_transform(counts), 100_000, 5_000)


def sentence_model(pieces: list[str]) -> Matrix:
    """Pieces of text, embedded by all-MiniLM-L6-v2."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(hf_hub_download(SENTENCE_MODEL, "tokenizer.json"))
    tokenizer.enable_truncation(64)
    tokenizer.enable_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(SENTENCE_MODEL, "onnx/model.onnx"))

    def embed(batch: list[str]) -> Matrix:
        encodings = tokenizer.encode_batch(batch)
        ids, mask = np.array([e.ids for e in encodings]), np.array([e.attention_mask for e in encodings])
        states = session.run(None, {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids})[0]
        return np.asarray((states * mask[:, :, None]).sum(axis=1), np.float32)

    return np.concatenate([embed(pieces[start : start + 64]) for start in range(0, len(pieces), 64)])


def sentences_of(text: str) -> list[str]:
    """The distinct sentences and clauses of four words or more. They come by length, so batches need no padding."""
    pieces = sorted({piece.strip() for piece in re.split(r"(?<=[.!?;])\s", text)}, key=lambda p: (len(p), p))
    return [piece for piece in pieces if len(piece.split()) >= 4]


def sentences(data: Path) -> tuple[Matrix, Matrix]:
    """The sentences of the same prose, embedded by all-MiniLM-L6-v2."""
    vectors = sentence_model(sentences_of(prose(data)))
    return split(vectors, len(vectors) - 5_000, 5_000)


def million(_: Path) -> tuple[Matrix, Matrix]:
    """Overlapping clusters of unequal size in 128 dimensions, each stretched along 24 directions of its own."""
    random = np.random.default_rng(0)
    shares = random.gamma(2.0, size=400)

    def cluster(size: int) -> Matrix:
        latent = random.standard_normal((size, 24)) * np.linspace(1.5, 0.5, 24)
        points = latent @ random.standard_normal((24, 128)) / 24**0.5 + 0.25 * random.standard_normal((size, 128))
        return (points + 0.6 * random.standard_normal(128)).astype(np.float32)

    points = np.concatenate([cluster(size) for size in random.multinomial(1_010_000, shares / shares.sum())])
    random.shuffle(points)
    return points[:1_000_000], points[1_000_000:]


SETS: dict[str, Callable[[Path], tuple[Matrix, Matrix]]] = {
    "fashion": fashion,
    "text": text,
    "sentences": sentences,
    "million": million,
}


def paths(data: Path, name: str) -> tuple[Path, Path]:
    """The two files of a set, which are made if they are not there."""
    files = data / f"{name}.base.npy", data / f"{name}.queries.npy"
    if not all(file.exists() for file in files):
        for file, vectors in zip(files, SETS[name](data), strict=True):
            np.save(file, vectors)
    return files
