"""Where a store is, and how to speak of it without its credentials."""

import os
import re
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from tttlab.errors import InputError

_SQLITE = "sqlite:///"
_WHOLE_URI = "TTTLAB_HIDDEN_URI"
_REMOTE = re.compile(r"(https?|(postgresql|mysql|mssql)(\+\w+)?)://.")
_USER_INFO = re.compile(r"(?<=://)[^\s'\"]*@")
_SECRET_OPTION = re.compile(r"(?i)\b(\w*(?:password|pwd|token|secret|key))=([^&\s'\"]+)")


def sqlite_uri(file: Path) -> str:
    """Unquoted, a ? or a % in the path would silently open another database."""
    return _SQLITE + file.as_posix().replace("%", "%25").replace("?", "%3F")


@dataclass(frozen=True, repr=False)
class Address:
    uri: str
    file: Path | None = None  # of an SQLite store

    @property
    def is_server(self) -> bool:
        return self.uri.startswith("http")

    def locked(self) -> AbstractContextManager[object]:
        """Keeps other tttlab processes out of a step that looks, then creates. SQLite only."""
        return FileLock(f"{self.file}.lock", is_singleton=True) if self.file else nullcontext()

    def __repr__(self) -> str:
        return str(self.file) if self.file else self.redact(self.uri)

    def hidden(self) -> "Address":
        """Without its credentials, which this process and those that it starts can still get."""
        if (shown := self.redact(self.uri)) != self.uri:
            os.environ[_WHOLE_URI] = self.uri
        return Address(shown, self.file)

    def revealed(self) -> "Address":
        whole = Address(os.environ.get(_WHOLE_URI, ""))
        return whole if whole.redact(whole.uri) == self.uri else self

    def redact(self, text: str) -> str:
        """`text` with no credentials, in a URI or on their own."""
        if self.file:
            return text
        user_info = self.uri.partition("://")[2].rpartition("@")[0]
        text = text.replace(f"{user_info}@", "") if user_info else text
        text = _SECRET_OPTION.sub(r"\1=***", _USER_INFO.sub("", text))
        options = [value for _, value in _SECRET_OPTION.findall(self.uri)]
        for secret in filter(None, [user_info.partition(":")[2], *options]):
            for spelling in (secret, unquote(secret)):
                text = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", text)
        return text


def resolve_address(uri: str | Path | None) -> Address:
    uri = str(uri or os.environ.get("MLFLOW_TRACKING_URI") or "mlflow.db")
    if _REMOTE.match(uri):
        return Address(uri.rstrip("/")).revealed()
    if uri.startswith(_SQLITE):
        typed = re.sub(r"\?\w+=[^/]*$", "", uri.removeprefix(_SQLITE))
        # People type paths as they are, and programs quote them.
        literal = Path(typed).exists() or (
            Path(typed).parent.exists() and "%" not in Path(typed).name
        )
        path = typed if literal else unquote(typed)
    else:
        path = uri if "://" not in uri and uri.endswith((".db", ".sqlite", ".sqlite3")) else ""
    if path in ("", ":memory:"):
        raise InputError(
            "tracking.uri (or MLFLOW_TRACKING_URI) must be an SQLite file such as "
            "sqlite:///runs.db, a server such as http://127.0.0.1:5000, or a database such as "
            f"postgresql://host/name, not {Address(uri)}."
        )
    # On Windows, following links would also turn a mapped drive into a UNC path.
    whole = os.path.abspath if os.name == "nt" else os.path.realpath
    file = Path(whole(Path(path).expanduser()))
    return Address(sqlite_uri(file), file)
