import re


def skipped_lines(notes):
    """Return the numbers of the lines that a reader's notes report as skipped."""
    lists = [note.rpartition(": line")[2] for note in notes if note.startswith("Skipped")]
    ranges = re.findall(r"(\d+)(?:-(\d+))?", " ".join(lists))
    return [line for first, last in ranges for line in range(int(first), int(last or first) + 1)]
