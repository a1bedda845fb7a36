"""One module per `cabot` command: a docstring (its help), `add_arguments(parser)` and `run(args)`.

Every one is imported for `cabot --help`, so each imports what is heavy inside `run`.
"""
