"""Both ends of the pipe between the judge and a worker."""
