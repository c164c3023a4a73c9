"""What one run of a program prints, as whole lines. It is read once, and only its end is kept."""

from collections.abc import Callable, Iterator

from ..outside import running
from ..outside.running import ERRORS, OUTPUT, Chunk, LeftOpenError, ProgramError

LONGEST_LINE_MEGABYTES = 20
KEPT_BYTES = 1_000
KEPT_LINES = 10


class Output:
    def __init__(self, chunks: Iterator[Chunk], on_lines: Callable[[list[str]], None] | None):
        """`on_lines` is shown all the lines of the standard output, whoever reads them."""
        self._on_lines = on_lines
        self._ends = {OUTPUT: b"", ERRORS: b""}
        self._failure: Exception | None = None
        self.left_open: LeftOpenError | None = None
        """Set if the output may not be whole. Then only a count that nothing could change holds."""
        self.blocks = self._noting_failure(self._blocks(chunks))
        """Some whole lines at a time, each with its line break, after their stream."""

    def lines(self) -> Iterator[str]:
        """Yield the lines of both streams."""
        for _, block in self.blocks:
            yield from lines_in(block)

    def read_to_end(self) -> None:
        for _ in self.blocks:
            pass
        if self._failure:  # A user's method may have caught it.
            raise self._failure

    def ending(self) -> str:
        """Quote the last lines of each stream, for an error."""
        quoted = []
        for stream, name in ((OUTPUT, "standard output"), (ERRORS, "standard error")):
            if lines := self._ends[stream].decode(errors="backslashreplace").strip().splitlines():
                quoted += [f"The end of its {name}:", *(f"  {it}" for it in lines[-KEPT_LINES:])]
        return "\n".join(quoted) or "It printed nothing."

    def _noting_failure(self, blocks: Iterator[Chunk]) -> Iterator[Chunk]:
        try:
            yield from blocks
        except Exception as error:
            self._failure = error
            raise

    def _blocks(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        begun = {OUTPUT: bytearray(), ERRORS: bytearray()}
        for stream, data in self._until_left_open(chunks):
            self._ends[stream] = (self._ends[stream] + data[-KEPT_BYTES:])[-KEPT_BYTES:]
            if stream == ERRORS:
                running.on_output(data)
            if end := data.rfind(b"\n") + 1:
                yield self._shown(stream, bytes(begun[stream]) + data[:end])
                begun[stream].clear()
            begun[stream] += data[end:]
            if len(begun[stream]) > LONGEST_LINE_MEGABYTES * 10**6:
                raise ProgramError(f"printed a line over the limit of {LONGEST_LINE_MEGABYTES} MB")
        for stream, rest in begun.items():
            if rest:
                yield self._shown(stream, bytes(rest) + b"\n")

    def _until_left_open(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        try:
            yield from chunks
        except LeftOpenError as error:
            self.left_open = error

    def _shown(self, stream: int, block: bytes) -> Chunk:
        if self._on_lines and stream == OUTPUT:
            self._on_lines(lines_in(block))
        return stream, block


def lines_in(block: bytes) -> list[str]:
    return block.decode(errors="backslashreplace").replace("\r\n", "\n").split("\n")[:-1]
