# A standalone cluster. The lake and the inputs must be on S3 or HDFS, or at the same path on every node.
lake: /mnt/shared/msds-lake
spark:
  master: spark://spark-master:7077
  conf:
    spark.driver.memory: 4g
    spark.executor.cores: 4
    spark.executor.memory: 2g
    # Python workers need up to 1.5 GB a core beside that.
    spark.executor.memoryOverhead: 6g
