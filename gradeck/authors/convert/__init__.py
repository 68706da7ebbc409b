"""Turns a master notebook or script into an assignment of a course.

1. `reading.py` and `otter.py` read the file into a `Master` (`master.py`): its starter
   (`markers.py`), its tests and its written questions.
2. `running.py` runs it, and learns what each statement depends on.
3. `checks.py` makes each test a function, and `additions.py` finds secret cases and gradients.
4. `course.py` tries them all on the reference, and has `files.py`, `support.py` and
   `settings.py` write what is left.
"""
