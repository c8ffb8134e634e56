"""The GPU kit's script: `parts` lists what there is to do, and `results` keeps what each part gives.

`probe`, `peers`, `feeds` and `networks` run in the Python that has torch. The rest needs no package.
"""
