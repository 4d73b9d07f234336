"""Each kind of law, as the prior of a program's partition."""
