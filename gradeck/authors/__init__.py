"""For instructors who write a course: start one, prove it sound, and publish it."""
