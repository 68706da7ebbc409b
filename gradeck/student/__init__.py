"""What a student runs: the workspace, checks, handing in and plots."""
