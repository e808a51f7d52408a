# Scoring on a standalone cluster's GPUs: -c conf/cluster.yaml -c conf/gpu-cluster.yaml. This has not run on a real GPU.
# Each worker must list its GPUs, with spark.worker.resource.gpu.amount and .discoveryScript in SPARK_WORKER_OPTS.
# An executor has one GPU and runs one task at a time, so each GPU holds one copy of the model.
spark:
  conf:
    spark.executor.resource.gpu.amount: 1
    spark.task.resource.gpu.amount: 1
    spark.executor.cores: 4
    spark.task.cpus: 4
train:
  device: cuda
