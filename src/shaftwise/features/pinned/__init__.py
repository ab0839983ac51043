"""The formulas that stored models and histories rest on. Their numbers never change.

They use the shared analysis as far as that gives those numbers. When a change to it makes
`tests/features/test_pinned.py` fail, move the old behaviour here.
"""
