"""From a download to submissions: archives, and the names that learning platforms give."""
