"""What the server keeps in memory only because it may be wanted again."""

import asyncio
import ctypes
import gc
import platform

from cnnviz.caching import drop_all_idle

SWEEP_SECONDS = 20


async def sweep() -> None:
    """Free what nobody has used for a while. All that is saved is on disk, so none of that is lost."""
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        drop_all_idle()
        gc.collect()
        if platform.libc_ver()[0] == "glibc":  # it keeps freed memory until it is asked to give it back
            await asyncio.to_thread(ctypes.CDLL(None).malloc_trim, 0)
