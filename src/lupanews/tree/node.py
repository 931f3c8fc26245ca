"""The nodes of a tree, as they are stored."""

import msgspec


class Leaf(msgspec.Struct, array_like=True, tag=0):
    ids: list[str]
    digests: list[int]
    """Of the version of each article that was placed."""
    split_at: int
    """The size at which to try again if it could not be split, and otherwise 0."""
    centre: bytes


class Fork(msgspec.Struct, array_like=True, tag=1):
    """Its centre is the mean of its children's, so it is not stored."""

    children: tuple[int, int]


Node = Leaf | Fork
