# Kubernetes, with the driver in a pod or on a host that the executors can reach. This profile has not been run.
lake: s3://my-bucket/msds-lake
spark:
  master: k8s://https://kubernetes.default.svc
  conf:
    # It needs the driver's Spark version, and its minor version of Python. Spark's official images
    # have a Python that is too old. It needs no Python library.
    spark.kubernetes.container.image: my-spark-image
    spark.driver.memory: 4g
    spark.executor.instances: 16
    spark.executor.cores: 4
    spark.executor.memory: 4g
    spark.executor.memoryOverhead: 8g
    # For scoring on GPUs, add these. The script is Spark's examples/src/main/scripts/getGpusResources.sh.
    # spark.executor.resource.gpu.amount: 1
    # spark.task.resource.gpu.amount: 1
    # spark.executor.resource.gpu.vendor: nvidia.com
    # spark.executor.resource.gpu.discoveryScript: /opt/spark/getGpusResources.sh
