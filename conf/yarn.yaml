# YARN, from an edge node that has HADOOP_CONF_DIR set. This profile has not been run.
# For inputs on HDFS, and the commands that use no Spark, Arrow needs libhdfs and
# CLASSPATH=$(hadoop classpath --glob), here and on the executors.
lake: hdfs://namenode:8020/msds/lake
spark:
  master: yarn
  conf:
    spark.driver.memory: 4g
    spark.executor.instances: 16
    spark.executor.cores: 4
    spark.executor.memory: 4g
    spark.executor.memoryOverhead: 8g
    # For scoring on GPUs, add these. The script is Spark's examples/src/main/scripts/getGpusResources.sh.
    # spark.executor.resource.gpu.amount: 1
    # spark.task.resource.gpu.amount: 1
    # spark.executor.resource.gpu.discoveryScript: /opt/spark/getGpusResources.sh
