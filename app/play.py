"""`Session` has moved, since `pocket_arcade.play` is now a function."""

from pocket_arcade.session import Session as Session
