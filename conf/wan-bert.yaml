# Wan et al. on i2b2 2010, aligned to MIMIC-III: BLUE's settings for fine-tuning, and CP's for pre-training.
# This has run only on open sets, and with BERT-base only on a tenth of CrowdTruth.
clinical: true
align:
  text: notes
experiment:
  labeled: i2b2
  seeds: 5
train:
  model: encoder
  encoder: google-bert/bert-base-uncased
  entities: tags
  pooling: first
  encoder_dropout: true
  tune_embeddings: true
  batch_size: 32
  learning_rate: 5e-5
  epochs: 10
pretrain:
  learning_rate: 3e-5
  epochs: 3
