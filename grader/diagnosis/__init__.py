"""Names the mistake behind failed public cases, from behaviour alone."""
