"""How a stored model recognises its training students without holding their ids."""

from hashlib import sha256

STUDENT_HASH_SQL = "sha2(student_id, 256)"


def student_hash(student_id: str) -> str:
    return sha256(student_id.encode()).hexdigest()
