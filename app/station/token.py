"""The secret that lets a page or a program use the station. It is kept, so that links survive a restart."""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path

_FILE = "token.json"
_VERSION = 1


def stored_token(data_dir: Path) -> str:
    path = data_dir / _FILE
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        if token := json.loads(path.read_bytes())["token"]:
            return str(token)
    token = secrets.token_urlsafe(24)
    path.unlink(missing_ok=True)
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w", encoding="utf-8") as file:
        json.dump({"version": _VERSION, "token": token}, file)
    return token
