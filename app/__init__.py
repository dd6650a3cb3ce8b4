"""Pocket Arcade: small games as Gymnasium environments. Importing it registers their ids.

`__init__.pyi` lists the public names. Each is imported on first use, so this import loads no Numba.
"""

import lazy_loader

from pocket_arcade.interrupts import guard_start_up

guard_start_up()
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

from pocket_arcade.envs.registry import register_all  # noqa: E402 (the slow import, so it comes last)

register_all()
