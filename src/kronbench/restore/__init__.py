"""Fill the gaps in a file, and write it back in its own format. The statistics are all the library's.

`gaps` decides what to fill. A `filler` turns the options into an estimator, and hands it the file's labelled
array: there is one for `matrices`, a `series` and a `field`. `notes` and `estimate` put what the library
found into words, `results` writes the files, and `outputs` names them once all are whole. `job` runs these.
"""
