"""Trees whose upper levels are walked in Python, and whose leaves are each one kernel call."""

from abc import abstractmethod
from collections.abc import Iterator

from ..tree import Harvest, Path, Request, Tree


class LeafTree(Tree):
    """A leaf is never cut, so its kernel may search in any order; it takes milliseconds."""

    @abstractmethod
    def is_leaf(self, path: Path) -> bool:
        """Whether a kernel takes over at this node, which then has no moves."""

    @abstractmethod
    def reap(self, leaf: Path, request: Request, harvest: Harvest) -> None:
        """Add to the harvest all that lies below a leaf."""

    def explore(self, path: Path, request: Request) -> Harvest:
        harvest = Harvest()
        enough = min(request.limit, request.room or request.limit)
        for node in self._subtree(path):
            if harvest.nodes and (harvest.nodes >= request.allowance[0] or harvest.count >= enough):
                harvest.cursor = node
                break
            harvest.nodes += 1
            if self.is_leaf(node):
                self.reap(node, request, harvest)
        return harvest

    def _subtree(self, path: Path) -> Iterator[Path]:
        yield path
        for move in self.moves(path):
            yield from self._subtree((*path, move))
