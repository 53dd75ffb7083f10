"""The front door. Every model judges its input here, once, and what is found becomes a `trust.Finding`.

`stack` screens samples of one shape, and `table` one long table. They stand on the rest:

- `containers` takes numbers out of pandas and xarray, and `labels` keeps what their axes are called.
- `clock` lays times on a regular grid.
- `wild` finds codes for gaps, and values far beyond all others.
- `declarations` reads what names, units and CF attributes say, and `evidence` what the readings show.
- `quantity` is the verdict on a channel: its kind, its bounds, and how a Gaussian model is to see it.
- `units` notices lines in units of their own.
"""
