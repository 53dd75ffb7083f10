"""Whether a dask scheduler that a test has started lets a client in."""

import asyncio
import ssl

from distributed.core import rpc


def answers(address, security=None, seconds=0.3):
    """Without `security` the client has no certificate, and tries both with TLS and without.

    It tries for so many `seconds`. It accepts any certificate itself, so a refusal is the scheduler's.
    """

    async def asks(address, context):
        try:
            async with rpc(address, connection_args={"ssl_context": context}, timeout=seconds) as scheduler:
                return (await scheduler.identity())["type"] == "Scheduler"
        except OSError:
            return False

    context = (
        security.get_connection_args("client")["ssl_context"] if security else ssl.create_default_context()
    )
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    addresses = [address] if security else [address, address.replace("tls://", "tcp://")]
    return any(asyncio.run(asks(each, context)) for each in addresses)
