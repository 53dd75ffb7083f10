"""Files of named arrays. Each format offers `variables`, which loads no values, and `write`."""
