# A standalone cluster. The lake and the inputs must be on S3 or HDFS, or at the same path on every node.
lake: /mnt/shared/msds-lake
spark:
  master: spark://spark-master:7077
  conf:
    spark.driver.memory: 4g
    spark.executor.cores: 4
    spark.executor.memory: 4g
    # Python workers need up to 2 GB a core beside that, with UMLS.
    spark.executor.memoryOverhead: 8g
