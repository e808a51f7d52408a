# Give this after wan-bert.yaml.
train:
  encoder: bionlp/bluebert_pubmed_mimic_uncased_L-12_H-768_A-12
