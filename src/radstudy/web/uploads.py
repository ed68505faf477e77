"""Streams a form's files straight into the folder. Starlette would spool them to the system's temporary one."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from radstudy.base.errors import InputError, listing
from radstudy.io.dicom.folder import MOST_FILES
from radstudy.io.formats import SUFFIXES
from radstudy.web.folder import Folder

MOST_BYTES = 2 << 30
_MOST_TEXT = 10_000  # bytes in a typed value, or in a part's headers
_UNSAFE = re.compile(r'[<>:"|?*\x00-\x1f]|^(?=(?:con|prn|aux|nul|com\d|lpt\d)\s*(?:\.|$))|[. ]$', re.IGNORECASE)
_HEADERS = (".hdr", ".hdr.gz", ".mhd", ".nhdr")


class TooLarge(InputError):
    pass


@dataclass
class Upload:
    """A form's content, by field."""

    place: Path
    texts: dict[str, str] = field(default_factory=dict)
    files: dict[str, list[Path]] = field(default_factory=dict)

    def folder_of(self, name: str) -> Path:
        return self.place / f"{list(self.files).index(name):03}"

    def scan(self, name: str) -> Path:
        """What to read: the one file, the header among its companions, or else a folder of DICOM files."""
        files = self.files[name]
        images = [path for path in files if path.name.lower().endswith(SUFFIXES)]
        images = [path for path in images if path.name.lower().endswith(_HEADERS)] or images
        if len(images) > 1:
            raise InputError(f"Several images were chosen: {listing((path.name for path in images), 4)}. Choose one.")
        return images[0] if images else files[0] if len(files) == 1 else self.folder_of(name)

    def plain(self, message: str) -> str:
        """The message, with the files called as the user knows them."""
        message = re.sub(re.escape(str(self.place)) + r"[/\\]\d+[/\\]\d+[/\\]", "", message)
        return re.sub(re.escape(str(self.place)) + r"[/\\]\d+", "The upload", message)


def too_large() -> str:
    return f"The files come to over {MOST_BYTES / 2**30:g} GiB. Choose only the series that is needed, or zip it."


def clear_uploads(folder: Folder) -> None:
    """Remove what a server that was killed has left."""
    shutil.rmtree(folder.private("uploads"), ignore_errors=True)


@asynccontextmanager
async def receiving(request: Request, folder: Folder) -> AsyncIterator[Upload]:
    """The files are removed when the block ends, however it does."""
    if int(request.headers.get("content-length", 0)) > MOST_BYTES:
        raise TooLarge(too_large())
    folder.private("uploads").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.private("uploads")) as place:
        upload = Upload(Path(place))
        await _Receiver(upload).read(request)
        yield upload


class _Receiver:
    def __init__(self, upload: Upload) -> None:
        self._upload = upload
        self._headers, self._text = bytearray(), bytearray()
        self._name = ""
        self._file: BinaryIO | None = None
        self._parts, self._is_text, self._ended = 0, False, False

    async def read(self, request: Request) -> None:
        _, options = parse_options_header(request.headers.get("content-type"))
        received = 0
        try:
            parser = MultipartParser(
                options.get(b"boundary", b"none"),
                {
                    "on_header_field": self._header,
                    "on_header_value": self._header,
                    "on_header_end": lambda: self._headers.extend(b"\n"),
                    "on_headers_finished": self._begin,
                    "on_part_data": self._data,
                    "on_part_end": self._finish,
                    "on_end": lambda: setattr(self, "_ended", True),
                },
            )
            async for chunk in request.stream():
                if (received := received + len(chunk)) > MOST_BYTES:
                    raise TooLarge(too_large())
                parser.write(chunk)
        except FormParserError:
            self._ended = False
        except OSError as error:
            raise InputError(f"The upload cannot be stored ({error.strerror}). Make room on the disk.") from None
        finally:
            if self._file:
                self._file.close()
        if not self._ended:
            raise InputError("The upload arrived incomplete. Try again.")

    def _header(self, data: bytes, start: int, end: int) -> None:
        _extend(self._headers, data[start:end])

    def _begin(self) -> None:
        self._parts += 1
        if self._parts > MOST_FILES:
            raise TooLarge(f"Over {MOST_FILES:,} files were chosen. Choose the folder of one patient's scan.")
        disposition = re.search(rb"(?im)^content-disposition(.*)", self._headers)
        _, options = parse_options_header(bytes(disposition[1]) if disposition else b"")
        self._name = options.get(b"name", b"").decode(errors="replace")
        self._is_text = b"filename" not in options
        given = re.split(r"[/\\]", options.get(b"filename", b"").decode(errors="replace"))[-1]
        if given and not given.startswith("."):
            self._file = self._create(_UNSAFE.sub("_", given[-80:]))

    def _create(self, name: str) -> BinaryIO:
        """Of the browser's path only the last name is kept. Series share names, so a twin goes one folder on."""
        files = self._upload.files.setdefault(self._name, [])
        place = self._upload.folder_of(self._name)
        path = place / (str(len(files)) if (place / "0" / name).exists() else "0") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        files.append(path)
        return path.open("xb")

    def _data(self, data: bytes, start: int, end: int) -> None:
        if self._file:
            self._file.write(data[start:end])
        elif self._is_text:
            _extend(self._text, data[start:end])

    def _finish(self) -> None:
        if self._file:
            self._file.close()
        elif self._is_text:
            self._upload.texts[self._name] = self._text.decode(errors="replace")
        self._file, self._headers, self._text = None, bytearray(), bytearray()


def _extend(held: bytearray, more: bytes) -> None:
    held += more
    if len(held) > _MOST_TEXT:
        raise TooLarge(f"A value is over {_MOST_TEXT:,} characters long. Shorten it.")
