import hashlib


def derive_seed(*parts: object) -> int:
    """A 63-bit number fixed by `parts`, the same in every process (unlike `hash`)."""
    digest = hashlib.blake2b("\x1f".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest) >> 1
