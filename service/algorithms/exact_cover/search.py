"""An exact cover as the engine sees it, whether it comes from a file or from a plug-in."""

from typing import cast

from ...contract.input_file import FileContent
from ...contract.problem import Params, Search
from ...contract.tree import Find, Solution, Tree
from .dlx_file import DlxFile
from .trees.methods import TREES, WITH_BIT_SETS, WITH_LINKS, choose_tree
from .trees.tree import CoverTree


class CoverSearch(Search):
    """The base of every problem that is an exact cover.

    A subclass gives `option_file`, and a `read` that refuses a malformed one.
    """

    trees = TREES
    same_kernel = WITH_BIT_SETS, WITH_LINKS
    shared_code = (
        ("the matrix and the driver of their kernels (matrix.py, tree.py, walker.py)", TREES),
    )

    def dlx(self, params: Params) -> DlxFile:
        return DlxFile.of(cast(FileContent, self.option_file(params)))

    def choose(self, params: Params, find: Find, strategy: str) -> str:
        return choose_tree(self.dlx(params), strategy)

    def tree(self, name: str, params: Params, instance: str | None, find: Find) -> Tree:
        return CoverTree(self.dlx(params), name)

    def check(self, params: Params, instance: str | None, solution: Solution) -> str | None:
        return self.dlx(params).checker.fault(solution)
