"""Fill the gaps in a file, and write it back in its own format.

`gaps` decides what to fill, `matrices` and `series` put a model to work, `trial` estimates its error,
and `outputs` gives the results their names once all of them are whole. `job` runs these in order.
"""
