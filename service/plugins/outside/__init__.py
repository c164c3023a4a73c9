"""Outside programs, for `Command` and `SplitCommand` alike.

words.py     turns what a user's `argv` gives into the words to run
running.py   runs them under a time limit, and streams what they print
guard.py     the small program that starts them, and sees that they leave no process behind
"""
