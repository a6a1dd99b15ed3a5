"""Store the runs that were kept on disk while the store was away, and remove them from there."""

from contextlib import suppress
from pathlib import Path

from tttlab.commands.main import DONE
from tttlab.commands.terminal import Parser
from tttlab.errors import InputError
from tttlab.tracking.address import resolve_address
from tttlab.tracking.journal import UNSENT
from tttlab.tracking.recorder import RECORD_FILE, upload


def run(arguments: list[str]) -> int:
    parser = Parser("upload", __doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="DIR", help=f"default: {UNSENT}")
    parser.add_store_option()
    options = parser.parse_args(arguments)
    address, folders = resolve_address(options.uri), options.folders or [Path(UNSENT)]

    patterns = (RECORD_FILE, f"*/{RECORD_FILE}")
    records = sorted({file for top in folders for each in patterns for file in top.glob(each)})
    if not records:
        raise InputError(f"There is no unsent run in {', '.join(map(str, folders))}.")
    refused = []
    for file in records:
        try:
            print(f"Stored {upload(file.parent, address).name} in {address}.")
        except InputError as error:  # one damaged run must not keep the others out
            refused.append(str(error))
    with suppress(OSError):
        Path(UNSENT).rmdir()
    if refused:
        raise InputError("\n".join(dict.fromkeys(refused)))
    return DONE
