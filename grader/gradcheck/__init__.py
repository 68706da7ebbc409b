"""`gradeck.gradcheck`: the grader's gradient check, for anyone's own functions."""
