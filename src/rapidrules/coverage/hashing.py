"""64-bit hashes of cells, which depend on their values alone."""

from hashlib import blake2b
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from rapidrules.compiling import subkernel

Hashes = NDArray[np.uint64]


def hash_texts(texts: tuple[str, ...]) -> Hashes:
    """One hash for each text, then one for missing. An accent counts the same however it is encoded."""
    composed = tuple(normalize("NFC", text) for text in texts)
    spellings = composed if len(set(composed)) == len(texts) else texts
    digests = (blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest() for text in spellings)
    return np.frombuffer(b"".join(digests) + bytes(8), "<u8")


@subkernel
def mix(word: np.uint64) -> np.uint64:
    word = (word ^ word >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15)
    word = (word ^ word >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    return word ^ word >> np.uint64(32)


@subkernel
def bits_of(number: float) -> np.uint64:
    value = number + 0.0  # -0.0 equals 0.0
    return np.float64(value).view(np.uint64) if value == value else np.uint64(1)
