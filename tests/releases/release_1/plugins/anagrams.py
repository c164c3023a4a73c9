"""A search with an option of its own called `name`, which fails while ANAGRAMS_BROKEN is set."""

import os

from vuelta.service.plugins import Backtracking, Options


class Word(Options):
    name: str = "abcd"


class Anagrams(Backtracking):
    """Order the letters of a name in every way."""

    name = "anagrams"
    options = Word

    def root(self, options):
        return [], sorted(map(ord, options.name))

    def moves(self, state):
        return sorted(set(state[1]))

    def play(self, state, letter):
        word, left = state
        if os.environ.get("ANAGRAMS_BROKEN") and not word and letter == ord("c"):
            raise RuntimeError("the c is broken")
        left.remove(letter)
        return [*word, letter], left

    def is_solution(self, state):
        return not state[1]

    def solution(self, state):
        return state[0]
