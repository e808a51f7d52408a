# Two hosts with four GPUs each. Each needs this same Python environment, lake path and working folder,
# and must take ssh from here without a password.
lake: /mnt/shared/msds-lake
pool:
  hosts: ["gpu-1:4", "gpu-2:4"]
train:
  model: encoder
  device: cuda
  batch_size: 256
