"""The base of trees whose upper levels are walked in Python, with a kernel below each leaf."""

from abc import abstractmethod
from collections.abc import Iterator

from ..contract.tree import Path, Request, SubtreeResult, Tree


class LeafTree(Tree):
    """A tree whose leaves are short and never paused, so that kernels may take any order."""

    @abstractmethod
    def is_leaf(self, path: Path) -> bool:
        """Tell whether a kernel takes over at this node, which then has no moves."""

    @abstractmethod
    def search_leaf(self, leaf: Path, request: Request, result: SubtreeResult) -> None:
        """Search everything below a leaf, and add what is found to `result`."""

    def explore(self, path: Path, request: Request) -> SubtreeResult:
        result = SubtreeResult()
        enough = min(request.limit, request.room or request.limit)
        for node in self._subtree(path):
            if result.nodes and (result.nodes >= request.allowance[0] or result.count >= enough):
                result.cursor = node
                break
            result.nodes += 1
            if self.is_leaf(node):
                self.search_leaf(node, request, result)
        return result

    def _subtree(self, path: Path) -> Iterator[Path]:
        yield path
        for move in self.moves(path):
            yield from self._subtree((*path, move))
