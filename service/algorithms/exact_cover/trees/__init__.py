"""The searches for an exact cover, and their kernels.

`methods.py` picks a tree, `tree.py` is what the engine sees, and `walker.py` drives a kernel.

    links.py          dancing links, with a main loop of its own that remembers nothing
    memo_search.py    the main loop of the fast trees, which remembers counts in `memo.py`
      ranked_links.py     its moves in dancing links, for large problems
      item_masks.py       its moves where each item has few options
      bitsets.py          its other moves, in the bit sets of `live_options.py`. They count each
                          item's options by `lane_counts.py` or by `scores.py`
"""
