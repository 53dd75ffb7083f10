"""Save an address to a file, with patience for a server that is busy."""

from pathlib import Path
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

BUSY = (408, 429, 500, 502, 503, 504)  # the statuses that a later request may not get
RETRIES = 5
BACKOFF_SECONDS = 1  # doubled at each retry, where the server does not say how long to wait
LONGEST_WAIT_SECONDS = 600
SILENCE_SECONDS = 60
CHUNK_BYTES = 2**16


class _BoundedRetry(Retry):
    """Honours `Retry-After`, unless that would look like a hang."""

    def get_retry_after(self, response: Any) -> float | None:
        seconds = super().get_retry_after(response)
        if seconds and seconds > LONGEST_WAIT_SECONDS:
            raise TimeoutError(f"the server asks us to wait for {seconds / 60:.0f} minutes")
        return seconds


def save(address: str, path: Path) -> None:
    """Any failure is an `OSError`."""
    # A host that cannot be reached is tried only twice, so that a machine with no network hears so at once.
    retry = _BoundedRetry(
        RETRIES, connect=1, status_forcelist=BUSY, backoff_factor=BACKOFF_SECONDS, raise_on_status=False
    )
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, HTTPAdapter(max_retries=retry))
        with session.get(address, stream=True, timeout=SILENCE_SECONDS) as response, path.open("wb") as file:
            response.raise_for_status()
            file.writelines(response.iter_content(CHUNK_BYTES))
