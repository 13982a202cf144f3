"""CSV, TSV and aligned text."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, zip_longest

from cutline.core.columns.messages import make_error
from cutline.core.encoding import FileDialect
from cutline.core.errors import InputError
from cutline.core.formatting import format_count, format_list
from cutline.core.notes import Note
from cutline.tables import limits
from cutline.tables.raw_table import SAMPLE_ROWS, Builders, RawTable, ReadRequest
from cutline.tables.readers.dialect import SPACES, WIDE_GAPS, detect_dialect, split_rows
from cutline.tables.readers.header import MAX_SEARCHED_ROWS, NO_HEADER
from cutline.tables.readers.source import convert_to_utf8

# The head, which determines the dialect and the formats, is at least this long.
MIN_HEAD_BYTES = 2**17
MIN_HEAD_LINES = 12
BLOCK_BYTES = 2**22
MAX_BLOCK_FACTOR = 8  # wide tables use larger blocks, as each block has a cost per column
MAX_QUOTED_LINES = 1_000  # past this, an unmatched quote is an inch mark or an error
# Arrow repays its import only on long tables.
MIN_ARROW_BYTES = 2**21
MAX_ARROW_COLUMNS = 2_000
_IRREGULAR_LINE_END = re.compile(rb"\r\r+\n|\r(?!\n)")
_SENTINEL_LINE = "\x03end"  # only an unclosed quote can consume it


def read_delimited(request: ReadRequest) -> RawTable:
    source = request.source
    data, notes = convert_to_utf8(request)
    if _IRREGULAR_LINE_END.search(data[:MIN_HEAD_BYTES].rstrip(b"\r")):
        data = _IRREGULAR_LINE_END.sub(b"\n", data)
    head = _read_head(data, request.options.header or 0)
    separator, header = detect_dialect(head, request)
    reader = split_rows(head, separator)
    try:
        header_rows = list(islice(reader, header.row_index + 1))
        body_offset = len("".join(islice(io.StringIO(head, newline=""), reader.line_num)).encode())
        sample_rows = list(islice(reader, SAMPLE_ROWS))
    except csv.Error as error:
        raise InputError(f"{source} has a quote that is not closed: {error}.") from error
    names = header.get_names(header_rows + sample_rows)
    if separator == SPACES and _has_hidden_row_names(head, header.row_index, len(names)):
        raise InputError(
            f"The first column of {source} has no name, so its header has one word too many. "
            "Quote the name that has a space."
        )
    names = _add_omitted_name(names, [row for row in sample_rows if row], separator)
    if len(data) * len(names) > limits.MAX_CELLS or len(names) > limits.MAX_COLUMNS:
        limits.check_shape(source, data.count(b"\n", body_offset), len(names))
    samples = list(zip_longest(*sample_rows, [""] * len(names), fillvalue=""))[: len(names)]
    samples = [cells[:-1] for cells in samples]
    body = _Body(source, data, body_offset, separator, names, samples)
    options = request.options
    return RawTable(
        names,
        samples,
        body.load_columns,
        body.read_rows,
        notes + header.build_notes(),
        is_hand_edited=True,
        is_text=True,
        separator="," if body.is_aligned else separator,
        dialect=FileDialect(options.encoding, options.separator, header.row_index != NO_HEADER),
    )


def _read_head(data: bytes, header_line: int) -> str:
    lines = []
    byte_count = 0
    for line in islice(io.BytesIO(data), header_line + MAX_SEARCHED_ROWS + SAMPLE_ROWS):
        lines.append(line)
        byte_count += len(line)
        if byte_count > MIN_HEAD_BYTES and len(lines) >= header_line + MIN_HEAD_LINES:
            break
    return b"".join(lines).decode()


def _collapse_spaces(block: bytes) -> bytes:
    return b"\n".join(map(b" ".join, map(bytes.split, block.split(b"\n"))))


def _has_hidden_row_names(head: str, header_index: int, name_count: int) -> bool:
    """Return whether aligned rows match the header's width only with a cell to the left of it."""
    if header_index == NO_HEADER:
        return False
    header, *lines = head.splitlines()[header_index : header_index + SAMPLE_ROWS] or [""]
    indent = len(header) - len(header.lstrip(" "))
    lines = [line for line in lines[:-1] if line.strip()]
    row_names = {
        cells[0]
        for line in lines
        if len(cells := line.split()) == name_count and line[:indent].split() == cells[:1]
    }
    return len(row_names) == len(lines) > 1


def _add_omitted_name(names: list[str], rows: list[list[str]], separator: str) -> list[str]:
    """Add a blank name if every row is one cell longer than the header."""
    if not rows or any(len(row) != len(names) + 1 for row in rows):
        return names
    if not any(row[-1].strip() for row in rows):
        return [*names, ""]
    # R writes no name above its row names. With commas, a decimal comma is as likely a cause.
    has_row_names = separator != "," and len({row[0] for row in rows}) == len(rows)
    return ["", *names] if has_row_names else names


@dataclass
class _Body:
    """The lines below the header."""

    source: str
    data: bytes
    offset: int
    separator: str
    names: list[str]
    samples: Sequence[Sequence[str]]

    @property
    def is_aligned(self) -> bool:
        return self.separator in (SPACES, WIDE_GAPS)

    @property
    def width(self) -> int:
        return len(self.names)

    def read_rows(self) -> Iterator[list[str]]:
        width = self.width
        for block in self._iterate_blocks():
            for row in split_rows(block.decode(), self.separator):
                yield row if len(row) == width else self._resize_row(row)

    def load_columns(self, builders: Builders) -> list[Note]:
        arrow_reader = None
        is_long = len(self.data) > MIN_ARROW_BYTES and self.width <= MAX_ARROW_COLUMNS
        if is_long and self.separator != WIDE_GAPS:
            from cutline.tables.readers.arrow import BlockReader

            arrow_reader = BlockReader(builders, self.samples, self.separator)
        short_rows: list[int] = []
        row_count = 0
        for block in self._iterate_blocks():
            added_count = 0
            if arrow_reader is not None:
                added_count = arrow_reader.add_block(
                    _collapse_spaces(block) if self.is_aligned else block
                )
            row_count += added_count or self._add_block(block, builders, row_count, short_rows)
        if not short_rows:
            return []
        text = (
            f"Cells are absent at the end of {format_count(len(short_rows), 'row')}, "
            f"and count as missing: {format_list(short_rows)}."
        )
        return [Note("short_rows", text)]

    def _iterate_blocks(self) -> Iterator[bytes]:
        """Yield blocks that end at a line end outside quotes."""
        stream = io.BytesIO(self.data)
        stream.seek(self.offset)
        block_bytes = BLOCK_BYTES * min(1 + self.width // MAX_ARROW_COLUMNS, MAX_BLOCK_FACTOR)
        while block := stream.read(block_bytes):
            parts = [block, stream.readline()]
            quote_count = sum(part.count(b'"') for part in parts if b'"' in part)
            while quote_count % 2 and len(parts) < MAX_QUOTED_LINES and (line := stream.readline()):
                parts.append(line)
                quote_count += line.count(b'"')
            yield b"".join(parts)

    def _add_block(
        self, block: bytes, builders: Builders, first_row: int, short_rows: list[int]
    ) -> int:
        """Add a block's cells to the builders, and return its row count."""
        rows = self._split_block(block, first_row)
        width = self.width
        named_width = max((k + 1 for k, name in enumerate(self.names) if name.strip()), default=0)
        for index, row in enumerate(rows):
            if len(row) != width:
                self._check_row_width(row, first_row + index + 1)
                if 1 < len(row) < named_width:
                    short_rows.append(first_row + index + 1)
                rows[index] = self._resize_row(row)
        for index, cells in enumerate(zip(*rows, strict=True)):
            if index in builders:
                builders[index].add_cells(cells)
        return len(rows)

    def _split_block(self, block: bytes, first_row: int) -> list[list[str]]:
        line_end = "" if block.endswith((b"\n", b"\r")) else "\n"
        reader = split_rows(block.decode() + line_end + _SENTINEL_LINE, self.separator)
        rows: list[list[str]] = []
        try:
            rows.extend(reader)
        except csv.Error:
            raise self._make_quote_error(first_row + len(rows)) from None
        if reader.line_num != len(rows):
            self._check_multiline_cells(rows, first_row)
        if rows.pop() != [_SENTINEL_LINE]:
            raise self._make_quote_error(first_row + len(rows))
        return rows

    def _check_multiline_cells(self, rows: list[list[str]], first_row: int) -> None:
        """Two stray quotes make one cell of all the rows between them."""
        for index, row in enumerate(rows):
            for cell in row:
                line_count = cell.count("\n")
                if line_count and cell.count(self.separator) >= line_count * max(self.width - 1, 2):
                    raise self._make_quote_error(first_row + index)

    def _make_quote_error(self, row_index: int) -> InputError:
        return InputError(
            f"{self.source}, row {row_index + 1} below the header: a quote is not closed."
        )

    def _check_row_width(self, row: list[str], row_number: int) -> None:
        """Raise `InputError` if the cells of a row may be in the wrong columns."""
        is_too_long = any(cell.strip() for cell in row[self.width :])
        if not is_too_long and not (self.is_aligned and 1 < len(row) < self.width):
            return
        if self.is_aligned:
            advice = "In aligned text, write NA for a missing value and quote text that has spaces."
        else:
            advice = f"Quote any cell that contains {self.separator!r}, or specify `separator`."
        raise make_error(
            f"{self.source}, row {row_number} below the header, has {len(row)} cells, "
            f"but the header has {self.width}. {advice}"
        )

    def _resize_row(self, row: list[str]) -> list[str]:
        return row[: self.width] + [""] * (self.width - len(row))
