"""The key that signs a job's code: VUELTA_KEY, or else a random one in a private file."""

import hmac
import os
import secrets
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile

from ...credentials import with_secrets
from ...errors import InputError

SHORTEST = 32
ID_DIGITS = 12


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @property
    def id(self) -> str:
        """Return a name that may be stored and shown, since the key cannot be found from it."""
        return self.sign(b"the id of this key")[:ID_DIGITS]

    def sign(self, message: bytes) -> str:
        return hmac.new(self.secret, message, "sha256").hexdigest()


def own_key() -> Key:
    if text := with_secrets().get("VUELTA_KEY", "").strip():
        return _checked(os.fsencode(text), "VUELTA_KEY")
    from platformdirs import user_config_path

    file = user_config_path("vuelta") / "key"
    try:
        if not file.exists():
            _make(file)
        if file.stat().st_mode & 0o077:
            raise InputError(f"others can read or change the key {file}: `chmod 600` it")
        return _checked(file.read_bytes().strip(), f"the key {file}")
    except OSError as error:
        raise InputError(f"cannot keep a key in {file}: {error.strerror}; set VUELTA_KEY") from None


def _checked(secret: bytes, name: str) -> Key:
    if len(secret) < SHORTEST:
        raise InputError(
            f"{name} must have at least {SHORTEST} characters: `openssl rand -hex 32` makes one"
        )
    return Key(secret)


def _make(file: Path) -> None:
    """Write a random key, unless another process is quicker: all must get the same one."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile("w", dir=file.parent) as new, suppress(FileExistsError):
        print(secrets.token_hex(SHORTEST), file=new, flush=True)
        os.link(new.name, file)
