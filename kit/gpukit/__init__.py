"""The GPU kit's script: `parts` runs what `plan` lists, each part in a `process` of its own.

`probe`, `peers`, `feeds` and `networks` run in the Python that has torch. The rest needs no package.
"""
