"""An outside program that reads an input file, prints JSON, and fails with seed 2."""

from vuelta.service.plugins import Command, InputFile, Options

PROGRAM = """
read -r first rest < "$1"
[ "$2" = 2 ] && echo "two is unlucky" >&2 && exit 3
echo "a line that is passed over"
printf '{"fitness": %d, "solution": [%d], "metrics": {"first": %d}}' $((first * $2 % 7)) $2 $first
"""


class Numbers(Options):
    numbers: InputFile


class Shell(Command):
    """Multiply a file's first number by the seed."""

    name = "shell"
    options = Numbers
    timeout = 300

    def argv(self, options, seed):
        return ["sh", "-c", PROGRAM, "sh", options.numbers, seed]
