# One machine, all its cores. These are the defaults.
lake: lake
spark:
  master: local[*]
