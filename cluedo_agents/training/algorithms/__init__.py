"""An algorithm is a file with a function `loss(batch, settings)`. To add one, copy mmd.py and name it in a config.

The function returns means over the batch by name. The one called "loss" is minimised, and all are logged.
"""
