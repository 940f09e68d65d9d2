"""Merges each KC's sequences by their common beginnings, so that a fit traces each only once."""

from typing import NamedTuple

import numpy as np

from justlearned.kernels.arrays import Answers, Indices, SmallIndices
from justlearned.kernels.compiled import compiled

SOURCE, TARGET, ANSWER, N_WRONG, N_RIGHT = range(5)
"""A node stands for the answers so far, the last being ANSWER, and counts what students did next.

Nodes come depth first. A walk reads the parent's state from slot SOURCE and leaves the node's in
slot TARGET. A last child takes over its parent's slot, so a long sequence needs only one.
"""


class Sequences(NamedTuple):
    """Sequences of answers laid end to end, those of a KC together."""

    correct: Answers
    starts: Indices
    """Where each sequence starts in `correct`, and where the last ends."""
    counts: Indices
    """How many students gave each sequence."""
    kc_starts: Indices
    """Each KC's first sequence, and the number of sequences."""


class Forest(NamedTuple):
    """One tree a KC. It is the same whatever order the sequences came in, and so are the fits."""

    nodes: SmallIndices
    roots: Indices
    """Each KC's first node, and the number of nodes."""
    n_slots: int


def prefix_forest(sequences: Sequences) -> Forest:
    lengths = np.diff(sequences.starts)
    kc_steps = np.diff(sequences.starts[sequences.kc_starts])
    # Zeroed pages cost nothing until they are used, and most of these never are.
    nodes = np.zeros((len(sequences.correct), 5), np.int32)
    trie = np.zeros((kc_steps.max(), 2, 2), np.int32)
    pending = np.zeros((lengths.max() + 1, 4), np.int64)
    roots = np.zeros(len(sequences.kc_starts), np.int64)
    _grow(*sequences, trie, pending, nodes, roots)
    nodes = nodes[: roots[-1]]
    return Forest(nodes, roots, int(nodes[:, TARGET].max()) + 1)


_CHILD, _COUNT = 0, 1


@compiled
def _grow(
    correct: Answers,
    starts: Indices,
    counts: Indices,
    kc_starts: Indices,
    trie: SmallIndices,
    pending: Indices,
    nodes: SmallIndices,
    roots: Indices,
) -> None:
    for kc in range(len(kc_starts) - 1):
        size = 1
        for sequence in range(kc_starts[kc], kc_starts[kc + 1]):
            at = 0
            for step in range(starts[sequence], starts[sequence + 1]):
                answer = correct[step]
                trie[at, _COUNT, answer] += counts[sequence]
                if trie[at, _CHILD, answer] == 0 and step + 1 < starts[sequence + 1]:
                    trie[at, _CHILD, answer] = size
                    size += 1
                at = trie[at, _CHILD, answer]
        roots[kc + 1] = roots[kc] + size
        _empty_depth_first(trie, pending, nodes[roots[kc] : roots[kc + 1]])


@compiled
def _empty_depth_first(trie: SmallIndices, pending: Indices, nodes: SmallIndices) -> None:
    """Move the trie into `nodes`. A row of `pending` is SOURCE, TARGET, ANSWER and a trie row."""
    pending[0, SOURCE], pending[0, TARGET], pending[0, ANSWER], pending[0, 3] = 0, 0, 0, 0
    top = 0
    for node in range(len(nodes)):
        slot, at = pending[top, TARGET], pending[top, 3]
        for column in (SOURCE, TARGET, ANSWER):
            nodes[node, column] = pending[top, column]
        top -= 1
        target = slot
        for answer in range(2):
            nodes[node, N_WRONG + answer] = trie[at, _COUNT, answer]
            if trie[at, _CHILD, answer]:
                top += 1
                pending[top, SOURCE], pending[top, TARGET] = slot, target
                pending[top, ANSWER], pending[top, 3] = answer, trie[at, _CHILD, answer]
                target += 1
            trie[at, _COUNT, answer], trie[at, _CHILD, answer] = 0, 0
