repo:
  namespace: mpicensus
  api: v2.0
