class GraderError(Exception):
    """A failure that the user can fix. Its text is shown as it is, with no traceback."""


class CourseError(GraderError):
    """The course's author made an error. It is never charged to a student."""


class SubmissionError(GraderError):
    """One submission cannot be read. The rest of a class is still graded."""


class MachineError(SubmissionError):
    """The grading machine cannot run this submission, so it gets no mark. Names the remedy."""
