"""`ExactCover`: a user's items and options, solved by the searches of `algorithms/exact_cover/`.

Users subclass the class in `definition.py`. `dlx_text.py` writes what it gives as `.dlx` text, and
`adapter.py` has that searched just as a `.dlx` file is.
"""
