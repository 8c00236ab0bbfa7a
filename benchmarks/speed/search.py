"""The search for the most alike embeddings, on random unit vectors."""

from collections.abc import Iterator
from pathlib import Path

import faiss
import numpy as np

from benchmarks.race import Race
from biostation.edge.kernels import search

ROWS, SIZE, BEST = 200_000, 256, 10


def races(_data: Path) -> Iterator[Race]:
    """No vector is near the query, which is the case in which our bounds rule out the fewest."""
    faiss.omp_set_num_threads(1)
    vectors = np.random.default_rng(0).standard_normal((ROWS + 20, SIZE), np.float32)
    faiss.normalize_L2(vectors)
    gallery, queries = vectors[:ROWS], vectors[ROWS:]
    ours, flat = search.VectorIndex(gallery), faiss.IndexFlatIP(SIZE)
    flat.add(gallery)
    for query in queries:
        np.testing.assert_array_equal(ours.nearest(query, BEST)[0], flat.search(query[None], BEST)[1][0])

    scaled = faiss.IndexScalarQuantizer(SIZE, faiss.ScalarQuantizer.QT_8bit, faiss.METRIC_INNER_PRODUCT)
    scaled.train(gallery)
    scaled.add(gallery)
    whole = np.rint(vectors * (127 / np.abs(vectors).max()))
    direct = faiss.IndexScalarQuantizer(SIZE, faiss.ScalarQuantizer.QT_8bit_direct_signed, faiss.METRIC_INNER_PRODUCT)
    direct.add(whole[:ROWS])
    peers = {
        "faiss, flat": lambda: flat.search(queries[:1], BEST),
        "faiss, 8-bit": lambda: scaled.search(queries[:1], BEST),
        "faiss, 8-bit integers": lambda: direct.search(whole[ROWS : ROWS + 1], BEST),
    }
    agreement = "the flat index's ten, in order, for 20 queries; the 8-bit indexes are approximate"
    yield Race(
        "Top 10 of 200,000 x 256",
        lambda: ours.nearest(queries[0], BEST),
        peers,
        1,
        2,
        agreement,
        [search],
        memory_bytes=ROWS * SIZE / 2,
    )
