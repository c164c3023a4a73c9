"""The boards whose tours are counted by joining halves.

The frontier table counts narrower ones quickly, and the halves of larger ones outgrow the memory
before they can be divided.
"""

WORK = {
    (7, 7, False): (10_000_000, 100),
    (7, 8, True): (1_200_000, 5.3),
    (8, 8, True): (38_000_000, 185),
}
"""By width, length and whether the tours are closed: about how many nodes it takes, and how many
times as long as the paths of 6×6."""
