defaults:
  - primitives
  - hallways
