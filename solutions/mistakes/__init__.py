"""Wrong implementations that the grader recognises, and right ways to build on other functions.

Code is recognised by what it does, so each cause must be true of all code that behaves that way.
"""
