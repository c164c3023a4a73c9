"""How does a user's code reach a worker? A job carries it, as files in the database.

In the order of a job's life:

    1. Collect   carrying.py      imports the plug-in, and gathers its files into a `Code`
                 sources.py       tells the user's modules from libraries
                 programs.py      adds the programs that a `Command` names
                 classes.py       pickles a notebook's class, which has no file
                 uncarried.py     refuses code that needs a file which it does not carry
    2. Store     code.py          `Code`: the files, their manifest, and its hash
                 fingerprint.py   the short label of a version, which ignores comments
                 hashing.py       the same for a class, and hashes of moves and states
                 key.py           the key with which `jobs/code/signatures.py` signs the job
                                  `api/backend.py` has it signed, and `store/jobs/code.py` stored
    3. Run                        `workers/process/code_version.py` verifies the signature
                 unpacking.py     writes the files to a private folder, named after the hash
                 location.py      says where to import from; `catalogue/loading.py` does that
    4. Report    errors.py        describes an error by the user's own lines
                 versions.py      records the libraries and programs, which are not carried

Stored jobs hold these hashes and fingerprints, so the way that each is made can never change.
"""
