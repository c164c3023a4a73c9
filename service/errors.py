"""The errors that a user is meant to read: one line that names the cause."""


class VueltaError(Exception):
    """A failure that is no bug of Vuelta's, and so is shown without a traceback."""


class InputError(VueltaError, ValueError):
    """The input is bad, and nothing was stored."""


class ExpressionError(InputError):
    """An expression is faulty. Its `picture` has two lines, of which the second marks the place."""

    def __init__(self, cause: str, picture: str) -> None:
        super().__init__(cause, picture)
        self.cause, self.picture = cause, picture

    def __str__(self) -> str:
        return f"{self.cause}\n{self.picture}"


class BrokenBoundError(InputError):
    """A plug-in's `bound` is beaten by a solution below it, so what it has pruned is in doubt."""

    START = "`bound` promises too little"
    """The first words of the message, by which this error is recognised once it is stored."""


class WrongKeyError(InputError):
    """States with one `@memo_key` differ in their counts, so what it has counted is in doubt."""

    def __str__(self) -> str:
        return (
            f"@memo_key leaves something out: {self.args[0]}. A key must hold all that decides the"
            " moves, solutions, weights and statistics below a state, such as its depth and any"
            " total so far"
        )


class PartError(InputError):
    """A program has failed on one part of its job, which may go better when it is tried again."""


class MissingProgramError(InputError):
    """This machine lacks an outside program that a job needs. The message says what to install."""


class MissingCodeError(InputError):
    """A job's code cannot be run here."""


class UntrustedError(MissingCodeError):
    """A job's signature does not hold under this process's key."""


class NoSuchJobError(InputError):
    """There is no job of that id, or no longer."""


class UnreachableError(VueltaError):
    """The database or the broker cannot be used at the moment."""


class RefusedError(UnreachableError):
    """The database answers, but refuses: a wrong password, a missing grant, a read-only file."""


class NewerSchemaError(RefusedError):
    """A newer release has migrated the database, so this one can never use it again."""
