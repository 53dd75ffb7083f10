"""Where work runs.

`tasks` spreads it over this machine's cores and `remote` over a dask cluster. Either way, each task runs in a
`sandbox`. `queues` starts a dask cluster through a batch system, with the job script from `batch`.
"""

from kronbench.cluster.chunks import map_chunks

__all__ = ["map_chunks"]
