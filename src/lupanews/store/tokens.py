"""Named tokens. The store has only their hashes."""

import hashlib
import re
import secrets
from datetime import datetime
from enum import StrEnum

import msgspec

from lupanews.errors import LupaError
from lupanews.store import Store

OWNER = "owner"


class Role(StrEnum):
    CMS = "cms"
    EDITOR = "editor"
    METRICS = "metrics"
    OWNER = "owner"
    """Does every job. No named token has it."""


class Holder(msgspec.Struct, frozen=True):
    name: str
    role: Role
    created: datetime | None = None


def new_token() -> str:
    return f"lupa_{secrets.token_urlsafe(32)}"


def _digest(token: str) -> str:
    """A token has 256 random bits, so a fast hash with no salt is enough."""
    return hashlib.sha256(token.encode()).hexdigest()


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store, self._redis, self._key = store, store.redis, store.keys.tokens

    def create(self, name: str, role: Role) -> str:
        if name == OWNER or not re.fullmatch(r"\w([\w .@-]{0,62}\w)?", name):
            raise LupaError(
                f"a token's name has up to 64 letters, digits, spaces or _.@- and is not "
                f"{OWNER!r}; {name[:70]!r} won't do"
            )
        if name in self._by_name():
            raise LupaError(f"a token is already named {name!r}; revoke it, or choose another name")
        token = new_token()
        holder = Holder(name, role, self._store.archive.now().replace(microsecond=0))
        self._redis.hset(self._key, _digest(token), msgspec.json.encode(holder))
        return token

    def revoke(self, name: str) -> None:
        if not (digests := self._by_name().get(name)):
            raise LupaError(f"no token is named {name!r}; `lupa token list` shows them")
        self._redis.hdel(self._key, *digests)

    def holder(self, token: str) -> Holder | None:
        found = self._redis.hget(self._key, _digest(token))
        return msgspec.json.decode(found, type=Holder) if found else None

    def holders(self) -> list[Holder]:
        return sorted(self._all().values(), key=lambda holder: holder.name)

    def _all(self) -> dict[bytes, Holder]:
        found = self._redis.hgetall(self._key)
        return {digest: msgspec.json.decode(value, type=Holder) for digest, value in found.items()}

    def _by_name(self) -> dict[str, list[bytes]]:
        """Two commands that race may give one name to two tokens."""
        digests: dict[str, list[bytes]] = {}
        for digest, holder in self._all().items():
            digests.setdefault(holder.name, []).append(digest)
        return digests
