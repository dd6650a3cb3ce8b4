"""The shipped agents' features and shaping as Gymnasium wrappers. `pocket_arcade.wrappers` exports them."""
