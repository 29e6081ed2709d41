"""Derives every binding's plumbing from the operators' declarations: `python -m tools.generate`.

`model` and `options` are the language of a `declaration.py`. Each other module writes one target.
"""
