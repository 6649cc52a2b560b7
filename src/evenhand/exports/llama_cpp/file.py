"""Writing a GGUF file with evenhand's mark, and knowing that mark again."""

from pathlib import Path

import gguf

_MARK = "evenhand "
_WRITTEN_TYPE = "evenhand.file_type"


def write_gguf(writer: gguf.GGUFWriter, path: Path, name: str, about: str, card: str) -> None:
    writer.add_name(name)
    writer.add_description(_MARK + about)
    writer.add_string("evenhand.model_card", card)
    if file_type := writer.kv_data[0].get(gguf.Keys.General.FILE_TYPE):
        writer.add_uint32(_WRITTEN_TYPE, file_type.value)
    try:
        writer.write_header_to_file(path)
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
    finally:
        writer.close()


def exported_format(path: Path) -> str | None:
    """The --format that wrote this file. None for any other, such as a copy quantised since."""
    try:
        fields = gguf.GGUFReader(path).fields
    except (ValueError, IndexError, KeyError, OSError):
        return None
    description, file_type, written_type = (
        fields[key].contents() if key in fields else None
        for key in (gguf.Keys.General.DESCRIPTION, gguf.Keys.General.FILE_TYPE, _WRITTEN_TYPE)
    )
    if not str(description).startswith(_MARK) or file_type != written_type:
        return None
    return "gguf" if file_type is None else "gguf-model"
