# MetaMap on every node, with its two servers started there (docs/licensed.md).
annotator: metamap
metamap:
  binary: /opt/public_mm/bin/metamap
  release: 2020AA
  data_version: USAbase
