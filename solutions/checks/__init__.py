"""What each function is tested on. Students get this code, so it holds no solution."""
