"""A search by an outside program that can do "part r of m". Its tree has a leaf for each part.

    definition.py   `SplitCommand`, the class that users subclass
    program.py      `program`, the `SplitCommand` whose words come from the command line
    adapter.py      either of those as a `Search`
    tree.py         runs one part, which counts whole or not at all
    output.py       reads a part's lines as they come, and keeps their end for an error
    counts.py       finds the one count in those lines

`jobs/kinds/parts.py` adds the parts up, and `estimates/parts.py` samples them.
"""
