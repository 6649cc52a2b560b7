"""The archive of a Word or Excel file, whose XML is edited so that all else stays as it was."""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from xml.parsers import expat

from evenhand.core.errors import EvenhandError, first_line
from evenhand.core.files import MAX_TEXT_BYTES

_SPACE_AT_EDGE = re.compile(r"<((?:\w+:)?t)>(?=\s|[^<]*\s</)")


class Package:
    """The zip archive that an Office file is."""

    def __init__(self, raw: bytes, name: str) -> None:
        self.name = name
        try:
            archive = zipfile.ZipFile(io.BytesIO(raw))
            if sum(entry.file_size for entry in archive.infolist()) > MAX_TEXT_BYTES:
                raise EvenhandError(
                    f"{name} unpacks to more than {MAX_TEXT_BYTES // 2**20} MB.", "Split it."
                )
            self._entries = archive.infolist()
            self.members = {entry.filename: archive.read(entry) for entry in self._entries}
        except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
            raise self.damaged(first_line(error)) from None

    def xml(self, member: str) -> str:
        try:
            raw = self.members[member]
            text = raw.decode()
            if "<!DOCTYPE" in text:
                raise self.damaged(f"{member} declares entities")
            expat.ParserCreate().Parse(raw, True)
        except (KeyError, UnicodeDecodeError, expat.ExpatError) as error:
            raise self.damaged(f"{member}: {first_line(error)}") from None
        return text

    def packed(self, changed: Mapping[str, str]) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for entry in self._entries:
                content = self.members[entry.filename]
                if entry.filename in changed:
                    # Office drops a space at the edge of a run unless it is told not to.
                    xml = _SPACE_AT_EDGE.sub(r'<\1 xml:space="preserve">', changed[entry.filename])
                    content = xml.encode()
                archive.writestr(entry, content)
        return buffer.getvalue()

    def damaged(self, fault: str) -> EvenhandError:
        return EvenhandError(
            f"{self.name} is not a readable Office file ({fault}).",
            "Save it again as .docx or .xlsx.",
        )
