"""The far side of the trust boundary: everything that shares a process with students' code."""
